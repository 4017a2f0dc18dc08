"""A bag as an episode on one time base, and the check that every episode goes through."""

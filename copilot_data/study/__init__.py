"""User studies: what is to be done, what each participant has done, and what it shows."""

"""Somebody else's policy, which runs in a process of its own and maybe in another environment."""

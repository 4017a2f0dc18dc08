"""Closed-loop simulated operators. They stand in for people, and are not people."""

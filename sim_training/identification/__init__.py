"""Fitting the simulator to a robot, from what it was sent and what it did."""

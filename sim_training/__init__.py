"""Simulation, and training and judging copilots in it."""

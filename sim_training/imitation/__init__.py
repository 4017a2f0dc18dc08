"""Imitation learning: a diffusion policy from demonstrations, and that policy in the simulator."""

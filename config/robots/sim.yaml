# The simulated robot that a live session gets by default.
extends: gripper
name: sim

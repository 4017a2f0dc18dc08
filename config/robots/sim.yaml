# The simulated robot that a live session gets by default.
extends: fr3

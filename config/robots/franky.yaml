# A real Franka FR3 with its Hand, through franky and the Franka Control Interface.
# Extend this, and give the robot's address: `franka: {address: ...}`.
extends: franka
driver: franky
ros2: null

# A simulated xArm7 under Cartesian impedance over joint torques.
extends: gripper
arm: xarm7
controller: impedance

# A simulated xArm7 under admittance over joint positions, as in the paper.
extends: gripper
arm: xarm7
controller: admittance

# A simulated Franka FR3 under admittance over joint positions.
extends: gripper
arm: fr3
controller: admittance

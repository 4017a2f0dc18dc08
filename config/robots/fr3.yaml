# A simulated Franka FR3 under Cartesian impedance over joint torques.
extends: gripper
arm: fr3
controller: impedance

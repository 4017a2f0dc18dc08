# A simulated Franka FR3 under FZI's admittance, as the profile franka_fzi has it.
extends: fr3
controller: admittance
# Stiff in rotation, since the arm yields to the 1 N m by which its torque estimate wanders.
compliance: {stiffness: 1000, damping: 300, angular_stiffness: 60, angular_damping: 15}
admittance: {response: 0.0095}
shaping: {mass: 0}

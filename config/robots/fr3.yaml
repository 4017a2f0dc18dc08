# A simulated Franka FR3, with the control law, the gains and the force signal of the real one.
extends: gripper
arm: fr3
controller: impedance
sensor: joint_torque
# Stiff enough in rotation that joint friction leaves the tool within 0.01 rad, and damped for the
# 6 to 12 kg and 0.6 kg m^2 that the arm presents at its fingertips.
compliance: {stiffness: 1000, damping: 170, angular_stiffness: 40, angular_damping: 9}
shaping: {mass: 6}
limits: {torque: 8}       # Turning at 0.9 rad/s takes all of it, against that damping.

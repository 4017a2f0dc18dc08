# A simulated xArm7 with a wrist sensor under FZI's admittance, as the profile xarm7_ros2 has it.
extends: gripper
arm: xarm7
controller: admittance
sensor: wrist
# What FZI's solver makes of the gains in config/bringup, at the xArm's 150 Hz.
compliance: {stiffness: 1000, damping: 300, angular_stiffness: 30, angular_damping: 7.4}
admittance: {response: 0.063}
shaping: {mass: 19}
limits: {torque: 8}

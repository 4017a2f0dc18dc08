# A real Franka FR3 through franka_ros2 and FZI's Cartesian compliance controller.
extends: franka
controller: admittance
state_rate: 200           # The bridge feeds the controller its wrench at this rate.
# What FZI's solver makes of the gains in config/bringup, and the speeds that the limits then give.
compliance: {stiffness: 1000, damping: 300, angular_stiffness: 60, angular_damping: 15}
admittance: {response: 0.0095}
shaping: {mass: 0}        # A step in acceleration would set off a reflex.
limits: {speed: 0.09, angular_speed: 0.5}
ros2:
  target: cartesian_compliance_controller/target_frame
  wrench_feed: cartesian_compliance_controller/ft_sensor_wrench
  controller: cartesian_compliance_controller
  stiffness: [stiffness.trans_x, stiffness.trans_y, stiffness.trans_z]
  angular_stiffness: [stiffness.rot_x, stiffness.rot_y, stiffness.rot_z]

# A real UR5e through ur_robot_driver and FZI's Cartesian compliance controller.
# A UR has no gripper of its own: extend this with your `gripper` and its `frames.fingertips`.
extends: gripper
driver: ros2
arm: ur5e
controller: admittance
sensor: wrist
base_frame: base_link_inertia   # the frame of UR's own kinematics, half a turn from base_link
state_rate: 100
# What FZI's solver makes of the gains in config/bringup, and the speed that 30 N then gives.
compliance: {stiffness: 1000, damping: 300, angular_stiffness: 30, angular_damping: 7.4}
admittance: {response: 0.019}
shaping: {mass: 0}
limits: {speed: 0.09, angular_speed: 1.0, force: 30, torque: 8}
frames:
  end_effector: 0.0       # tool0
  fingertips: [0, 0, 0.15]
wrench: {sign: 1, axes: tool}   # with the pendant's TCP left at the flange
ros2:
  pose: cartesian_compliance_controller/current_pose
  wrench: force_torque_sensor_broadcaster/wrench
  joints: joint_states
  joint_names:
    [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
  target: cartesian_compliance_controller/target_frame
  controller: cartesian_compliance_controller
  stiffness: [stiffness.trans_x, stiffness.trans_y, stiffness.trans_z]
  angular_stiffness: [stiffness.rot_x, stiffness.rot_y, stiffness.rot_z]
  manager: controller_manager
  speed_scaling: speed_scaling_state_broadcaster/speed_scaling
  # With headless_mode:=true, the last is io_and_status_controller/resend_robot_program.
  recovery_services:
    - dashboard_client/unlock_protective_stop
    - dashboard_client/stop
    - dashboard_client/play

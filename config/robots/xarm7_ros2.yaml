# A real xArm7 with UFACTORY's force sensor and gripper, through xarm_ros2 and FZI's controller.
# The sensor's mounting and the fingertips' distance are assumptions: measure yours.
extends: xarm7
driver: ros2
base_frame: link_base
state_rate: 100           # that of the driver's reports, with report_type:=dev
# The speed is what 30 N gives against the controller's damping.
limits: {speed: 0.09, angular_speed: 1.0, force: 30, torque: 8}
frames:
  end_effector: 0.0       # link_eef
  fingertips: [0, 0, 0.17]
wrench: {sign: 1, axes: tool}
gripper:
  kind: action
  command: xarm_gripper/gripper_action
  state: xarm/joint_states
  joint: drive_joint
  open: 0.0
  closed: 0.85
ros2:
  pose: cartesian_compliance_controller/current_pose
  wrench: xarm/uf_ftsensor_ext_states
  joints: xarm/joint_states   # the driver's own; plain joint_states is a copy at 10 Hz
  joint_names: [joint1, joint2, joint3, joint4, joint5, joint6, joint7]
  target: cartesian_compliance_controller/target_frame
  wrench_feed: cartesian_compliance_controller/ft_sensor_wrench
  controller: cartesian_compliance_controller
  stiffness: [stiffness.trans_x, stiffness.trans_y, stiffness.trans_z]
  angular_stiffness: [stiffness.rot_x, stiffness.rot_y, stiffness.rot_z]
  manager: controller_manager
  xarm: xarm

# A real Franka FR3 with its Hand, through franka_ros2 and CRISP's Cartesian impedance controller.
# config/bringup has the other side of this, and docs/franka.md the way there.
extends: fr3
driver: ros2
state_rate: 100
limits:
  speed: 0.25
  angular_speed: 1.0
  force: 30
frames:
  end_effector: 0.1034    # fr3_hand_tcp, and Desk's Franka Hand
wrench:
  sign: -1                # libfranka: positive when the robot pushes on its surroundings
  axes: tool
gripper:
  kind: franka
  command: franka_gripper
  state: franka_gripper/joint_states
  open: 0.039             # of one finger; a little short, as the stroke differs from Hand to Hand
  closed: 0.0
  force: 40
franka:
  payload: 0.0            # kg beyond the Hand, such as a wrist camera
  payload_centre: [0, 0, 0]
  collision_force: 60
  collision_torque: 20
  collision_joint_torques: [50, 50, 45, 45, 20, 20, 15]
ros2:
  pose: franka_robot_state_broadcaster/current_pose
  wrench: franka_robot_state_broadcaster/external_wrench_in_stiffness_frame
  joints: franka_robot_state_broadcaster/measured_joint_states
  joint_names: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
  target: target_pose
  controller: cartesian_impedance_controller
  stiffness: [task.k_pos_x, task.k_pos_y, task.k_pos_z]
  angular_stiffness: [task.k_rot_x, task.k_rot_y, task.k_rot_z]
  manager: controller_manager
  hardware: FrankaHardwareInterface
  broadcasters: [franka_robot_state_broadcaster, joint_state_broadcaster]
  setup: service_server
  recovery_action: action_server/error_recovery

# ros2_control for the profiles franka and franka_fzi. The gains are those profiles' `compliance`,
# and the bridge refuses to arm a controller that is stiffer.
/**:
  controller_manager:
    ros__parameters:
      update_rate: 1000
      thread_priority: 98
      overruns:
        manage: false
        print_warnings: false
      joint_state_broadcaster:
        type: joint_state_broadcaster/JointStateBroadcaster
      franka_robot_state_broadcaster:
        type: franka_robot_state_broadcaster/FrankaRobotStateBroadcaster
      cartesian_impedance_controller:
        type: crisp_controllers/CartesianController
      cartesian_compliance_controller:
        type: cartesian_compliance_controller/CartesianComplianceController

  franka_robot_state_broadcaster:
    ros__parameters:
      robot_type: fr3
      convenience_publish_rate: 500

  cartesian_impedance_controller:
    ros__parameters:
      joints: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
      end_effector_frame: fr3_hand_tcp
      base_frame: base
      use_operational_space: false  # The gains are then N/m, on which the force limit rests.
      use_local_jacobian: false  # The error and its clip are in the base's axes.
      use_coriolis_compensation: true
      use_gravity_compensation: false  # The robot carries its own weight.
      use_friction: false
      limit_error: true
      limit_torques: true
      # CRISP lowers any stiffness to these, which are 900 and 60 by default.
      variable_max_stiffness: {translational: 5000.0, rotational: 100.0}
      task:
        k_pos_x: 1000.0
        k_pos_y: 1000.0
        k_pos_z: 1000.0
        d_pos_x: 170.0
        d_pos_y: 170.0
        d_pos_z: 170.0
        k_rot_x: 40.0
        k_rot_y: 40.0
        k_rot_z: 40.0
        d_rot_x: 9.0
        d_rot_y: 9.0
        d_rot_z: 9.0
        # The profile's largest tracking error once more, where it holds even if the bridge has died.
        error_clip: {x: 0.03, y: 0.03, z: 0.03, rx: 0.2, ry: 0.2, rz: 0.2}
      nullspace:
        stiffness: 5.0
        damping: 2.0

  cartesian_compliance_controller:
    ros__parameters:
      joints: [fr3_joint1, fr3_joint2, fr3_joint3, fr3_joint4, fr3_joint5, fr3_joint6, fr3_joint7]
      robot_base_link: base
      end_effector_link: fr3_hand_tcp
      ft_sensor_ref_link: fr3_hand_tcp
      compliance_ref_link: fr3_hand_tcp
      command_interfaces: [velocity]
      stiffness:
        {trans_x: 1000.0, trans_y: 1000.0, trans_z: 1000.0, rot_x: 60.0, rot_y: 60.0, rot_z: 60.0}
      solver: {error_scale: 0.5, iterations: 1, publish_state_feedback: true}
      # These make the profile's damping. Halve error_scale if the arm chatters on a hard surface.
      pd_gains:
        trans_x: {p: 0.05}
        trans_y: {p: 0.05}
        trans_z: {p: 0.05}
        rot_x: {p: 0.75}
        rot_y: {p: 0.75}
        rot_z: {p: 0.75}

# FZI's controller for the profile ur5e, as the spawner's --param-file: see docs/robots.md.
cartesian_compliance_controller:
  ros__parameters:
    type: cartesian_compliance_controller/CartesianComplianceController
    joints:
      [shoulder_pan_joint, shoulder_lift_joint, elbow_joint, wrist_1_joint, wrist_2_joint, wrist_3_joint]
    robot_base_link: base_link_inertia
    end_effector_link: tool0
    ft_sensor_ref_link: tool0
    compliance_ref_link: tool0
    command_interfaces: [position]
    stiffness:
      {trans_x: 1000.0, trans_y: 1000.0, trans_z: 1000.0, rot_x: 30.0, rot_y: 30.0, rot_z: 30.0}
    solver: {error_scale: 0.5, iterations: 1, publish_state_feedback: true}
    # These make the profile's damping. Halve error_scale if the arm chatters on a hard surface.
    pd_gains:
      trans_x: {p: 0.05}
      trans_y: {p: 0.05}
      trans_z: {p: 0.05}
      rot_x: {p: 1.5}
      rot_y: {p: 1.5}
      rot_z: {p: 1.5}

rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data:
    copilot: lab
    copilot_sha256: 100d664f720abed3b79d015c47d5ed7bee0f5747983a27df6759c3778adf99eb
    device: topic
    dropped: '0'
    gain: '1.0'
    operator: sim-1
    outcome: success
    robot: patient
    sentence: Pick up the peg and insert it into the hole.
    shadow: 'false'
    sim_outcome: success
    sim_peak_force: '10.6'
    sim_seconds: '7.19'
    task: peg
    teleop_copilot_format: '1'
    warnings: ''
  duration:
    nanoseconds: 7785153193
  files:
  - duration:
      nanoseconds: 7785153193
    message_count: 7692
    path: ep_0001.mcap
    starting_time:
      nanoseconds_since_epoch: 1798231750245535796
  message_count: 7692
  relative_file_paths:
  - ep_0001.mcap
  ros_distro: jazzy
  starting_time:
    nanoseconds_since_epoch: 1798231750245535796
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 40
    topic_metadata:
      name: /operator/status
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticStatus
      type_description_hash: RIHS01_b0e3e692ea2d54a8af2f4ef1930e81556a2db55216b771f8a7d2724ed47bf0e4
  - message_count: 115
    topic_metadata:
      name: /copilot/status
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticStatus
      type_description_hash: RIHS01_b0e3e692ea2d54a8af2f4ef1930e81556a2db55216b771f8a7d2724ed47bf0e4
  - message_count: 78
    topic_metadata:
      name: /robot/status
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticStatus
      type_description_hash: RIHS01_b0e3e692ea2d54a8af2f4ef1930e81556a2db55216b771f8a7d2724ed47bf0e4
  - message_count: 680
    topic_metadata:
      name: /robot/command
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
      type_description_hash: RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
  - message_count: 152
    topic_metadata:
      name: /scene/fixed_pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
      type_description_hash: RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
  - message_count: 751
    topic_metadata:
      name: /operator/pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
      type_description_hash: RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
  - message_count: 751
    topic_metadata:
      name: /operator/engaged
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/Bool
      type_description_hash: RIHS01_feb91e995ff9ebd09c0cb3d2aed18b11077585839fb5db80193b62d74528f6c9
  - message_count: 751
    topic_metadata:
      name: /operator/gripper
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  - message_count: 714
    topic_metadata:
      name: /target/pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
      type_description_hash: RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
  - message_count: 714
    topic_metadata:
      name: /copilot/residual
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
      type_description_hash: RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
  - message_count: 714
    topic_metadata:
      name: /target/gripper
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  - message_count: 558
    topic_metadata:
      name: /scene/held_pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
      type_description_hash: RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
  - message_count: 558
    topic_metadata:
      name: /robot/pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
      type_description_hash: RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
  - message_count: 558
    topic_metadata:
      name: /robot/wrench
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/WrenchStamped
      type_description_hash: RIHS01_8dc3deaf06b2ab281f9f9a742a8961c328ca7cec16e3fd6586d3a5c83fa78f77
  - message_count: 558
    topic_metadata:
      name: /robot/gripper
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  version: 8

# A leader arm for the FR3 whose own node publishes calibrated angles, as GELLO's ROS 2 node does.
version: 1
driver: joint_states
settings:
  topic: gello/joint_states
  lever:
    topic: gripper/gripper_client/target_gripper_width_percent
    type: std_msgs/Float32
  arm: fr3
  tool_length: 0.1034
  tool_twist: -0.785398
  signs: [1, 1, 1, 1, 1, 1, 1]
  offsets: [0, 0, 0, 0, 0, 0, 0]
  calibration_pose: [0, 0, 0, -1.570796, 0, 1.570796, 0]
console_deadman: true
fine: 0.25

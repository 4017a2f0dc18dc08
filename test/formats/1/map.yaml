base_frame: base_link
robot/pose: {frame: tool0}
operator/pose: {topic: /servo_node/delta_twist_cmds, speed: 0.4, angular_speed: 0.8}
robot/gripper: {topic: /joint_states, joint: finger_joint1}
scene/fixed_pose: {topic: /tracker/hole, length: mm, quaternion: wxyz}

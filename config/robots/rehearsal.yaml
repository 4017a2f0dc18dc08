# The franka profile for `teleop-copilot rehearse`, with only ROS's standard message types.
# The state and CRISP topics are the same. The gripper and recovery need no vendor's package.
extends: franka
state_rate: 90            # The rehearsal arm reports at 75 Hz.
limits:                   # A real cell's profile must give these two itself, and pass `first-run`.
  workspace_low: [0.2, -0.35, 0.0]
  workspace_high: [0.8, 0.35, 0.5]
wrench: {verified: true}
gripper:
  kind: topic
  command: gripper/gripper_position_controller/commands
  state: gripper/joint_states
  open: 1.0
ros2:
  manager: ""
  hardware: ""
  broadcasters: []
  setup: ""
  recovery_action: ""
  recovery_services: [sim/recover]

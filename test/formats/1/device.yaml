# A gamepad, read directly. The buttons' names are an Xbox pad's.
version: 1
driver: gamepad
axes:
  forward: 1              # left stick
  left: 0
  up: 3                   # right stick
  yaw: 2
  roll:                   # triggers
    - {axis: 5, trigger: [0, -1]}
    - {axis: 4, trigger: [0, -1], scale: -1}
  pitch:                  # the cross, up and down
    - {button: 11, scale: 0.7}
    - {button: 12, scale: -0.7}
buttons:
  deadman: 9              # left shoulder
  fine: 10                # right shoulder
  gripper: 0              # A
  stop: 1                 # B
  failure_next: 2         # X
  success_next: 3         # Y
  discard: 4              # Back
  start: 6                # Start
  home: 13                # the cross, left
  copilot: 14             # the cross, right
speed: 0.12
angular_speed: 0.6
dead_zone: 0.15
curve: 2
fine: 0.15
frozen: 0.5

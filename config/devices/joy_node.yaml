# A wired Xbox pad through the joy package's joy_node, whose numbers differ from pad to pad.
extends: joy
settings:
  cure: connect the pad, and run `ros2 run joy joy_node`
axes:
  up: 4
  yaw: 3
  roll:
    - {axis: 5, trigger: [1, -1]}
    - {axis: 2, trigger: [1, -1], scale: -1}
  pitch: {axis: 7, scale: 0.7}
buttons:
  deadman: 4
  fine: 5
  discard: 6
  start: 7
  home: {axis: 6}
  copilot: {axis: 6, scale: -1}

# Any program that publishes a TwistStamped, along the base's axes. Faster twists are cut short.
version: 1
driver: twist
settings:
  topic: input/twist
  deadman_topic: input/engaged
  gripper_topic: input/gripper
buttons: {deadman: 0}
console_deadman: true
speed: 0.25
angular_speed: 1.0
dead_zone: 0
axes:                     # each scale is 1 over that speed, so the twist is followed as it is
  forward: {axis: 0, scale: 4}
  left: {axis: 1, scale: 4}
  up: {axis: 2, scale: 4}
  roll: 3
  pitch: 4
  yaw: 5

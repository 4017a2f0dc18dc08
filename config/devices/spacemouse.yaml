# A SpaceMouse over USB, wired or wireless. The console's keys give fine motion and the actions.
version: 1
driver: spacemouse
axes: {forward: 0, left: 1, up: 2, roll: 3, pitch: 4, yaw: 5}
buttons:
  deadman: 0              # left
  gripper: 1              # right
speed: 0.15
angular_speed: 0.8
dead_zone: 0.1
curve: 2
fine: 0.15

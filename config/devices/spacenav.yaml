# A SpaceMouse through spacenavd and spacenav_node, whose full deflection is 350 / 512.
extends: spacemouse
driver: joy
settings:
  topic: spacenav/joy
  cure: start spacenavd, and run `ros2 run spacenav spacenav_node`
axes:
  forward: {axis: 0, scale: 1.46}
  left: {axis: 1, scale: 1.46}
  up: {axis: 2, scale: 1.46}
  roll: {axis: 3, scale: 1.46}
  pitch: {axis: 4, scale: 1.46}
  yaw: {axis: 5, scale: 1.46}

# A GELLO for the FR3, over Dynamixel. `teleop-copilot calibrate-leader` completes it.
version: 1
driver: dynamixel
settings:
  baud: 57600
  ids: [1, 2, 3, 4, 5, 6, 7, 8]
  arm: fr3
  tool_length: 0.1034
  tool_twist: -0.785398
  signs: [1, -1, 1, -1, 1, 1, 1]
  calibration_pose: [0, 0, 0, -1.570796, 0, 1.570796, 0]
console_deadman: true
fine: 0.25

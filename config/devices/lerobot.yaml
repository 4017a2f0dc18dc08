# LeRobot's own programs, through the plug-in: see docs/lerobot.md. The deadman is the console's.
version: 1
driver: lerobot
settings:
  topic: lerobot/command
  cure: start a LeRobot command with --robot.type=teleop_copilot
console_deadman: true
fine: 1                   # Its poses are absolute, so they must not be scaled.

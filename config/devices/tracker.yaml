# Any tracked PoseStamped. Its deadman is the console's; `extras` can add a pedal or a Joy topic.
version: 1
driver: tracker
settings:
  topic: tracker/pose
  frame: [x, y, z]        # its axes that point forward, left and up
console_deadman: true
scale: 1.0
fine: 0.2

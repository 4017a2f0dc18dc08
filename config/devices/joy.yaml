# A gamepad through the joy package's game_controller_node, which numbers every pad alike.
extends: gamepad
driver: joy
settings:
  topic: joy
  cure: connect the pad, and run `ros2 run joy game_controller_node`
  rumble_topic: joy/set_feedback

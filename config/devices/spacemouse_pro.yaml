# A SpaceMouse Pro, whose buttons cover a whole session.
extends: spacemouse
buttons:
  deadman: 25             # Ctrl
  fine: 24                # Shift
  gripper: 23             # Alt
  stop: 22                # Esc
  start: 12               # 1
  success_next: 13        # 2
  failure_next: 14        # 3
  discard: 15             # 4
  home: 0                 # Menu
  copilot: 1              # Fit
  gain_up: 2              # T
  gain_down: 5            # F
  recover: 4              # R

# An M32 nut, turned half a turn onto its bolt. Metres, radians, newtons and seconds.
version: 1
name: nut
sentence: Pick up the nut and thread it onto the bolt.
operators: nut
parts:
  kind: nut
  length: 0.026
  depth: 0.005            # about where the half turn ends; success is judged by the turn
  density: 1400
  friction: 0.2
  dimensions:
    diameter: 0.032
    pitch: 0.0035
    across_flats: 0.048
    bolt_length: 0.04
    turn: 3.1416
    crossed_tilt: 0.055   # half a pitch across the diameter: the far side meets the wrong groove
    crossed_turn: 0.35
layout:                   # spreads and the bias are standard deviations
  fixed: [0.5, 0.08]
  held: [0.5, -0.1]
  tool: [0.5, -0.06, 0.13]
  position_spread: 0.02
  angle_spread: 0.035
  heading_spread: 0.1     # the flats face the fingers, and the two threads' starts lie close
  perception_bias: 0.002
grasp:
  height: 0.016           # from the nut's underside to the fingertips
  force: 40               # from each finger
rules:
  time_limit: 40
  force_limit: 40
  force_seconds: 0.1
assistance:
  radius: 0.02            # a copilot acts only this near the bolt's axis,
  height: 0.012           # this near its end,
  contact_force: 1.5      # and after a touch of this force
  linger: 2.5             # (it lets go this long after the last touch)
  lateral: 0.01           # hard bounds on its correction
  lift: 0.02
  tilt: 0.2
  twist: 0.0
  lowest_grasp: 0.012     # at the pick, it keeps the fingers from going lower than this
  follows_retreat: false  # easing off before a stroke must not lift the nut off its thread
  smoothing: 0.5

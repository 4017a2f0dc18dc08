# The 8 mm round peg of NIST assembly board 1. Metres, radians, newtons and seconds.
version: 1
name: peg
sentence: Pick up the peg and insert it into the hole.
operators: peg
parts:
  kind: peg
  length: 0.05
  depth: 0.025
  density: 7850
  friction: 0.3
  dimensions:
    peg_diameter: 0.007986
    hole_diameter: 0.0081
    chamfer: 0.001
layout:                   # spreads and the bias are standard deviations
  fixed: [0.5, 0.07]
  held: [0.5, -0.09]
  tool: [0.5, -0.06, 0.13]
  position_spread: 0.02
  angle_spread: 0.035
  perception_bias: 0.002
grasp:
  height: 0.041           # from the peg's leading end to the fingertips
  force: 40               # from each finger
rules:
  time_limit: 20
  seated_within: 0.0025
  force_limit: 40
  force_seconds: 0.1
assistance:
  radius: 0.02            # a copilot acts only this near the hole's axis,
  height: 0.012           # this near its mouth,
  contact_force: 1.5      # and after a touch of this force
  lateral: 0.01           # hard bounds on its correction
  lift: 0.03
  tilt: 0.1
  twist: 0.0
  lowest_grasp: 0.036     # at the pick, it keeps the fingers from going lower than this
  smoothing: 0.3

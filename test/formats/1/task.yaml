# The medium gear of NIST assembly board 1, onto the middle of three shafts.
# Metres, radians, newtons and seconds.
version: 1
name: gear
sentence: Pick up the gear and mesh it on the middle shaft.
operators: gear
parts:
  kind: gear
  length: 0.03
  depth: 0.02
  density: 1400
  friction: 0.2
  dimensions:
    module: 0.001
    teeth: 40
    face_width: 0.01
    hub_diameter: 0.02
    bore_diameter: 0.01
    shaft_diameter: 0.0095
    chamfer: 0.001
    bearing_friction: 0.05
    neighbours:
      - {teeth: 20, offset: 0.0305, face_width: 0.01}
      - {teeth: 60, offset: -0.0505, face_width: 0.011}
layout:                   # spreads and the bias are standard deviations
  fixed: [0.5, 0.1]
  held: [0.5, -0.11]
  tool: [0.5, -0.06, 0.13]
  position_spread: 0.02
  angle_spread: 0.035
  perception_bias: 0.002
grasp:
  height: 0.023           # from the gear's underside to the fingertips
  force: 40               # from each finger
rules:
  time_limit: 20
  seated_within: 0.0025
  force_limit: 40
  force_seconds: 0.1
assistance:
  radius: 0.02            # a copilot acts only this near the shaft's axis,
  height: 0.012           # this near its top,
  contact_force: 1.5      # and after a touch of this force
  lateral: 0.01           # hard bounds on its correction
  lift: 0.03
  tilt: 0.1
  twist: 0.25
  lowest_grasp: 0.023     # at the pick, it keeps the fingers from going lower than this
  smoothing: 0.3

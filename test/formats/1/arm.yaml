# The Universal Robots UR5e. SI units and radians; docs/robots.md explains the keys.
#
# Geometry, ranges, torque limits and link inertia are the figures of config/ur5e in
# UniversalRobots/Universal_Robots_ROS2_Description. Rotor inertia, friction, damping, `servo`,
# `posture` and `radius` are our own choices.
version: 1
name: ur5e
flange: 0
joints:
  - a: 0
    d: 0.1625
    alpha: 0
    range: [-6.2832, 6.2832]
    torque: 150
    mass: 3.761
    centre: [0, -0.00193, -0.02561]
    inertia: [0.0102675, 0.0102675, 0.0066600, 0, 0, 0]
    rotor_inertia: 0.2
    friction: 1.0
    damping: 0.2
    servo: [3000, 80]
    posture: 2.9
    radius: 0.06
  - a: 0
    d: 0
    alpha: 1.570796327
    range: [-6.2832, 6.2832]
    torque: 150
    mass: 8.058
    centre: [-0.2125, 0, 0.11336]
    inertia: [0.0151074, 0.1338858, 0.1338858, 0, 0, 0]
    rotor_inertia: 0.2
    friction: 1.0
    damping: 0.2
    servo: [3000, 80]
    posture: -1.6
    radius: 0.054
  - a: -0.425
    d: 0
    alpha: 0
    range: [-3.1416, 3.1416]
    torque: 150
    mass: 2.846
    centre: [-0.2422, 0, 0.0265]
    inertia: [0.0040950, 0.0312094, 0.0312094, 0, 0, 0]
    rotor_inertia: 0.2
    friction: 1.0
    damping: 0.2
    servo: [3000, 80]
    posture: 2.0
    radius: 0.045
  - a: -0.3922
    d: 0.1333
    alpha: 0
    range: [-6.2832, 6.2832]
    torque: 28
    mass: 1.37
    centre: [0, -0.01634, -0.0018]
    inertia: [0.0025599, 0.0025599, 0.0021942, 0, 0, 0]
    rotor_inertia: 0.07
    friction: 0.5
    damping: 0.2
    servo: [500, 10]
    posture: -2.0
    radius: 0.04
  - a: 0
    d: 0.0997
    alpha: 1.570796327
    range: [-6.2832, 6.2832]
    torque: 28
    mass: 1.3
    centre: [0, 0.01634, -0.0018]
    inertia: [0.0025599, 0.0025599, 0.0021942, 0, 0, 0]
    rotor_inertia: 0.07
    friction: 0.5
    damping: 0.2
    servo: [500, 10]
    posture: -1.57
    radius: 0.04
  - a: 0
    d: 0.0996
    alpha: -1.570796327
    range: [-6.2832, 6.2832]
    torque: 28
    mass: 0.365
    centre: [0, 0, -0.001159]
    inertia: [0.0000989, 0.0000989, 0.0001321, 0, 0, 0]
    rotor_inertia: 0.07
    friction: 0.5
    damping: 0.2
    servo: [500, 10]
    posture: -1.8
    radius: 0.038

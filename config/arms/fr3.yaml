# The Franka Research 3. SI units and radians; docs/robots.md explains the keys.
#
# Geometry, ranges, torque limits, link inertia, rotor inertia, friction and damping are the
# figures of MuJoCo Menagerie's FR3, read from the copy in franky-sim 1.0.4 (Apache-2.0).
# `servo`, `posture` and `radius` are our own choices.
version: 1
name: fr3
flange: 0.107
joints:
  - a: 0
    d: 0.333
    alpha: 0
    range: [-2.7437, 2.7437]
    torque: 87
    mass: 2.92747
    centre: [0, -0.018125, -0.038604]
    inertia: [0.02392729, 0.02248215, 0.0063501, 0.00001332, -0.00011405, -0.00199503]
    rotor_inertia: 0.195
    friction: 1.137
    damping: 0.21
    servo: [3000, 80]
    posture: 0
    radius: 0.06
  - a: 0
    d: 0
    alpha: -1.570796327
    range: [-1.7837, 1.7837]
    torque: 87
    mass: 2.93554
    centre: [0.003183, -0.074322, 0.008815]
    inertia: [0.04193889, 0.02514519, 0.06170212, 0.0002026, 0.00407778, -0.00422523]
    rotor_inertia: 0.195
    friction: 1.137
    damping: 0.21
    servo: [3000, 80]
    posture: 0.2
    radius: 0.06
  - a: 0
    d: 0.316
    alpha: 1.570796327
    range: [-2.9007, 2.9007]
    torque: 87
    mass: 2.2449
    centre: [0.040702, -0.00482, -0.028973]
    inertia: [0.02410144, 0.01974055, 0.01904451, 0.00240468, -0.00285627, -0.00210421]
    rotor_inertia: 0.195
    friction: 1.137
    damping: 0.21
    servo: [2000, 60]
    posture: 0
    radius: 0.055
  - a: 0.0825
    d: 0
    alpha: 1.570796327
    range: [-3.0421, -0.1518]
    torque: 87
    mass: 2.6156
    centre: [-0.04591, 0.063049, -0.008519]
    inertia: [0.03453002, 0.02888166, 0.04125472, 0.01322551, 0.01015143, -0.00097631]
    rotor_inertia: 0.195
    friction: 1.137
    damping: 0.21
    servo: [2000, 60]
    posture: -2.4
    radius: 0.055
  - a: -0.0825
    d: 0.384
    alpha: -1.570796327
    range: [-2.8065, 2.8065]
    torque: 12
    mass: 2.32712
    centre: [-0.001604, 0.029254, -0.097297]
    inertia: [0.05161031, 0.04787733, 0.01642365, -0.00571518, -0.00356732, 0.01067399]
    rotor_inertia: 0.074
    friction: 0.763
    damping: 0.21
    servo: [500, 10]
    posture: 0
    radius: 0.048
  - a: 0
    d: 0
    alpha: 1.570796327
    range: [0.5445, 4.5169]
    torque: 12
    mass: 1.81704
    centre: [0.059713, -0.04103, -0.010169]
    inertia: [0.00541232, 0.01405835, 0.01608082, 0.00619345, 0.00142192, -0.00131407]
    rotor_inertia: 0.074
    friction: 0.44
    damping: 0.21
    servo: [500, 10]
    posture: 2.6
    radius: 0.045
  - a: 0.088
    d: 0
    alpha: 1.570796327
    range: [-3.0159, 3.0159]
    torque: 12
    mass: 0.627143
    centre: [0.004523, 0.008626, -0.016163]
    inertia: [0.00021092, 0.00017719, 0.00005993, -0.00002433, 0.00004564, 0.00008744]
    rotor_inertia: 0.074
    friction: 0.248
    damping: 0.21
    servo: [500, 10]
    posture: 0
    radius: 0.042

# The UFACTORY xArm7. SI units and radians; docs/robots.md explains the keys.
#
# Geometry, ranges, torque limits, friction and damping are the maker's figures, from
# xarm_description/urdf/xarm7/xarm7.urdf.xacro in xArm-Developer/xarm_ros. Link inertia is from
# config/link_inertial/xarm7_type7_HT_BR2.yaml there. Those files give no rotor inertia: ours is
# an assumption, of the size of the FR3's. `servo`, `posture` and `radius` are our own choices.
version: 1
name: xarm7
flange: 0
joints:
  - a: 0
    d: 0.267
    alpha: 0
    range: [-6.28319, 6.28319]
    torque: 50
    mass: 2.382
    centre: [-0.0002, 0.02905, -0.01233]
    inertia: [0.0056905, 0.0049566, 0.00331665, -0.00001579, 0.00000513, -0.00087338]
    rotor_inertia: 0.2
    friction: 1
    damping: 10
    servo: [3000, 70]
    posture: 0
    radius: 0.055
  - a: 0
    d: 0
    alpha: -1.570796327
    range: [-2.059, 2.0944]
    torque: 50
    mass: 1.869
    centre: [0.00022, -0.12856, 0.01735]
    inertia: [0.0095989, 0.00382472, 0.00756567, 0.00000154, 0.00000556, -0.00317156]
    rotor_inertia: 0.2
    friction: 1
    damping: 10
    servo: [3000, 70]
    posture: 0.3
    radius: 0.052
  - a: 0
    d: 0.293
    alpha: 1.570796327
    range: [-6.28319, 6.28319]
    torque: 30
    mass: 1.6383
    centre: [0.0466, -0.02463, -0.00768]
    inertia: [0.00310955, 0.00264483, 0.0026624, 0.00030837, -0.00058453, 0.00033889]
    rotor_inertia: 0.1
    friction: 1
    damping: 5
    servo: [2000, 50]
    posture: 0
    radius: 0.047
  - a: 0.0525
    d: 0
    alpha: 1.570796327
    range: [-0.19198, 3.927]
    torque: 30
    mass: 1.7269
    centre: [0.07047, -0.11575, 0.012]
    inertia: [0.005889, 0.00359703, 0.00543244, 0.00137112, 0.00088143, -0.00176216]
    rotor_inertia: 0.1
    friction: 1
    damping: 5
    servo: [2000, 50]
    posture: 1.0
    radius: 0.045
  - a: 0.0775
    d: 0.3425
    alpha: 1.570796327
    range: [-6.28319, 6.28319]
    torque: 30
    mass: 1.3203
    centre: [-0.00032, 0.01604, -0.026]
    inertia: [0.00534665, 0.0049779, 0.0013624, 0.00001512, -0.00000037, -0.00022132]
    rotor_inertia: 0.1
    friction: 1
    damping: 5
    servo: [500, 10]
    posture: 0
    radius: 0.04
  - a: 0
    d: 0
    alpha: 1.570796327
    range: [-1.69297, 3.14159]
    torque: 20
    mass: 1.325
    centre: [0.06469, 0.03278, 0.02141]
    inertia: [0.0014745, 0.0019037, 0.0023652, -0.000488, 0.0002953, 0.00014749]
    rotor_inertia: 0.05
    friction: 1
    damping: 2
    servo: [500, 10]
    posture: 0.7
    radius: 0.038
  - a: 0.076
    d: 0.097
    alpha: -1.570796327
    range: [-6.28319, 6.28319]
    torque: 20
    mass: 0.17
    centre: [0, -0.00677, -0.01098]
    inertia: [0.000093, 0.0000587, 0.000132, 0, 0, -0.0000036]
    rotor_inertia: 0.05
    friction: 1
    damping: 2
    servo: [500, 10]
    posture: 0
    radius: 0.038

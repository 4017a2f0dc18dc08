version: 1
parts:
  round_1: {shape: round, size: 15.1, clearance: 0.64, chamfer: 0.93, depth: 6.1, friction: 0.36}
  rectangular_1: {shape: rectangular, size: 10.1, clearance: 0.18, chamfer: 0.51, depth: 13.7, approach: -y, friction: 0.36}

# The parts on which the settings of `any` are chosen.
version: 1
parts:
  round_1: {shape: round, size: 15.1, clearance: 0.64, chamfer: 0.93, depth: 6.1, friction: 0.36}
  rectangular_1: {shape: rectangular, size: 10.1, clearance: 0.18, chamfer: 0.51, depth: 13.7, approach: -y, friction: 0.36}
  keyed_1: {shape: keyed, size: 19.5, clearance: 0.03, chamfer: 0.0, depth: 6.5, friction: 0.29}
  polygon_1: {shape: polygon, size: 32.3, clearance: 0.03, chamfer: 0.74, depth: 8.7, count: 6, approach: +x, friction: 0.24}
  star_1: {shape: star, size: 14.5, clearance: 0.66, chamfer: 0.3, depth: 13.1, count: 6, approach: +x, friction: 0.33}
  pins_1: {shape: pins, size: 26.4, clearance: 0.11, chamfer: 0.36, depth: 14.4, count: 4, friction: 0.28}
  sleeve_1: {shape: sleeve, size: 6.9, clearance: 0.24, chamfer: 0.41, depth: 14.5, friction: 0.33}
  round_2: {shape: round, size: 17.3, clearance: 0.04, chamfer: 0.41, depth: 19.5, approach: +x, friction: 0.33}
  rectangular_2: {shape: rectangular, size: 6.5, clearance: 0.82, chamfer: 0.82, depth: 18.7, ratio: 0.77, friction: 0.23}
  keyed_2: {shape: keyed, size: 8.6, clearance: 0.28, chamfer: 0.95, depth: 14.0, friction: 0.28}
  polygon_2: {shape: polygon, size: 5.6, clearance: 0.09, chamfer: 0.33, depth: 16.5, count: 5, friction: 0.27}
  star_2: {shape: star, size: 8.4, clearance: 0.19, chamfer: 0.39, depth: 18.2, count: 4, approach: +y, friction: 0.32}
  pins_2: {shape: pins, size: 24.0, clearance: 0.05, chamfer: 0.55, depth: 19.1, count: 3, friction: 0.35}
  sleeve_2: {shape: sleeve, size: 24.5, clearance: 0.27, chamfer: 0.4, depth: 17.1}

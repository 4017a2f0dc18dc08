# The parts that `any` is judged on. They were drawn before it was trained, and are fixed: nothing
# may be trained or tuned on them. sim_training/part_family/designs.py explains each key.
version: 1
parts:
  round_1: {shape: round, size: 4.8, clearance: 0.48, chamfer: 0.6, depth: 18.7, approach: +y, friction: 0.33}
  rectangular_1: {shape: rectangular, size: 6.5, clearance: 0.18, chamfer: 0.81, depth: 17.6, ratio: 0.7, friction: 0.27}
  keyed_1: {shape: keyed, size: 10.2, clearance: 0.03, chamfer: 0.46, depth: 12.3, approach: +x, friction: 0.24}
  polygon_1: {shape: polygon, size: 14.0, clearance: 0.49, chamfer: 0.6, depth: 14.5, count: 5, friction: 0.39}
  star_1: {shape: star, size: 19.8, clearance: 0.09, chamfer: 0.6, depth: 9.7, count: 5, friction: 0.25}
  pins_1: {shape: pins, size: 17.7, clearance: 0.27, chamfer: 0.0, depth: 11.2, count: 4}
  sleeve_1: {shape: sleeve, size: 10.1, clearance: 0.49, chamfer: 0.77, depth: 13.3, friction: 0.27}
  round_2: {shape: round, size: 11.0, clearance: 0.11, chamfer: 0.37, depth: 16.2, approach: +y, friction: 0.31, press_fit: 3.4}
  rectangular_2: {shape: rectangular, size: 8.8, clearance: 0.05, chamfer: 0.84, depth: 19.3, ratio: 0.37, friction: 0.26, press_fit: 7.3}
  keyed_2: {shape: keyed, size: 10.2, clearance: 0.25, chamfer: 0.77, depth: 12.9, friction: 0.31, retention: 3.1}
  polygon_2: {shape: polygon, size: 30.1, clearance: 0.28, chamfer: 0.0, depth: 15.2, count: 6, friction: 0.38, press_fit: 8.5}
  star_2: {shape: star, size: 11.6, clearance: 0.12, chamfer: 0.72, depth: 16.7, count: 5, friction: 0.32}
  pins_2: {shape: pins, size: 31.8, clearance: 0.31, chamfer: 0.74, depth: 7.8, count: 2, friction: 0.21}
  sleeve_2: {shape: sleeve, size: 3.7, clearance: 0.66, chamfer: 0.0, depth: 11.0, friction: 0.26}
  round_3: {shape: round, size: 6.8, clearance: 0.21, chamfer: 0.38, depth: 19.4, approach: +x, friction: 0.35}
  rectangular_3: {shape: rectangular, size: 30.0, clearance: 0.1, chamfer: 0.45, depth: 15.6, ratio: 0.74, approach: +y, friction: 0.28}
  keyed_3: {shape: keyed, size: 7.3, clearance: 0.11, chamfer: 0.55, depth: 7.4, approach: -y, friction: 0.38}
  polygon_3: {shape: polygon, size: 6.9, clearance: 0.48, chamfer: 0.0, depth: 11.9, count: 4, friction: 0.35}
  star_3: {shape: star, size: 19.5, clearance: 0.03, chamfer: 0.0, depth: 19.5, count: 4, friction: 0.22}
  pins_3: {shape: pins, size: 16.9, clearance: 0.8, chamfer: 0.45, depth: 7.0, count: 2, approach: -y, friction: 0.23}
  sleeve_3: {shape: sleeve, size: 24.5, clearance: 0.93, chamfer: 0.51, depth: 9.9, approach: -y, friction: 0.33}
  round_4: {shape: round, size: 20.4, clearance: 0.21, chamfer: 0.36, depth: 12.5, approach: +y, friction: 0.33}
  rectangular_4: {shape: rectangular, size: 10.9, clearance: 0.45, chamfer: 0.0, depth: 15.1, ratio: 0.48, friction: 0.35}
  keyed_4: {shape: keyed, size: 25.9, clearance: 0.66, chamfer: 0.0, depth: 8.9, friction: 0.25}
  polygon_4: {shape: polygon, size: 8.8, clearance: 0.24, chamfer: 0.31, depth: 8.5, count: 6}
  star_4: {shape: star, size: 22.3, clearance: 0.92, chamfer: 0.67, depth: 13.7, count: 5, friction: 0.2}
  pins_4: {shape: pins, size: 11.1, clearance: 0.08, chamfer: 0.91, depth: 15.5, count: 4, approach: +y, friction: 0.29}
  sleeve_4: {shape: sleeve, size: 22.4, clearance: 0.03, chamfer: 0.96, depth: 12.9, friction: 0.22}
  round_5: {shape: round, size: 4.1, clearance: 0.74, chamfer: 0.46, depth: 14.7, approach: +x, friction: 0.27}
  rectangular_5: {shape: rectangular, size: 33.7, clearance: 0.14, chamfer: 0.98, depth: 17.0, ratio: 0.77, approach: +y, friction: 0.24, press_fit: 6.5}
  keyed_5: {shape: keyed, size: 15.9, clearance: 0.8, chamfer: 0.31, depth: 20.0, approach: -y, friction: 0.29}
  polygon_5: {shape: polygon, size: 13.9, clearance: 0.42, chamfer: 0.0, depth: 8.4, count: 7, friction: 0.34}
  star_5: {shape: star, size: 33.4, clearance: 0.45, chamfer: 0.92, depth: 11.8, count: 4, friction: 0.38, press_fit: 6.7}
  pins_5: {shape: pins, size: 16.0, clearance: 0.18, chamfer: 0.82, depth: 15.9, count: 3, approach: +x, friction: 0.27, retention: 3.9}
  sleeve_5: {shape: sleeve, size: 3.1, clearance: 0.12, chamfer: 0.0, depth: 12.4, approach: +y, friction: 0.21}
  round_6: {shape: round, size: 4.8, clearance: 0.06, chamfer: 0.6, depth: 11.6, approach: -y, friction: 0.22, press_fit: 9.0}
  rectangular_6: {shape: rectangular, size: 3.7, clearance: 0.18, chamfer: 0.47, depth: 16.5, ratio: 0.86, friction: 0.29}
  keyed_6: {shape: keyed, size: 32.6, clearance: 0.33, chamfer: 0.87, depth: 16.0, approach: -y, friction: 0.37, press_fit: 5.8}
  polygon_6: {shape: polygon, size: 10.0, clearance: 0.05, chamfer: 0.97, depth: 15.1, count: 5, friction: 0.31, press_fit: 9.4}
  star_6: {shape: star, size: 18.7, clearance: 0.39, chamfer: 0.0, depth: 7.1, count: 6, approach: +y, friction: 0.2}
  pins_6: {shape: pins, size: 23.2, clearance: 0.3, chamfer: 0.51, depth: 8.3, count: 3, friction: 0.36}
  sleeve_6: {shape: sleeve, size: 34.4, clearance: 0.06, chamfer: 0.57, depth: 11.2, approach: -y, friction: 0.22, retention: 10.0}
  round_7: {shape: round, size: 26.1, clearance: 0.11, chamfer: 0.64, depth: 9.3, approach: -y, friction: 0.21}
  rectangular_7: {shape: rectangular, size: 11.7, clearance: 0.07, chamfer: 0.0, depth: 19.0, ratio: 0.74, approach: +y, friction: 0.23}
  keyed_7: {shape: keyed, size: 25.2, clearance: 0.33, chamfer: 0.56, depth: 10.0, friction: 0.32}
  polygon_7: {shape: polygon, size: 14.4, clearance: 0.04, chamfer: 0.45, depth: 15.3, count: 7, friction: 0.34}
  star_7: {shape: star, size: 9.0, clearance: 0.34, chamfer: 0.0, depth: 11.5, count: 4, friction: 0.35}
  pins_7: {shape: pins, size: 19.8, clearance: 0.26, chamfer: 0.36, depth: 17.2, count: 2, approach: +x, friction: 0.25, retention: 6.2}
  sleeve_7: {shape: sleeve, size: 7.1, clearance: 0.04, chamfer: 0.34, depth: 7.2, friction: 0.39, press_fit: 7.2}
  round_8: {shape: round, size: 4.1, clearance: 0.13, chamfer: 0.4, depth: 15.8, friction: 0.36}
  rectangular_8: {shape: rectangular, size: 10.8, clearance: 0.25, chamfer: 0.0, depth: 14.4, ratio: 0.98, friction: 0.22}
  keyed_8: {shape: keyed, size: 8.9, clearance: 0.39, chamfer: 0.76, depth: 9.1, approach: -y, friction: 0.37}
  polygon_8: {shape: polygon, size: 13.1, clearance: 0.13, chamfer: 0.95, depth: 15.6, count: 3, approach: +y, friction: 0.28}
  star_8: {shape: star, size: 15.3, clearance: 0.54, chamfer: 0.0, depth: 17.6, count: 4, approach: +x, friction: 0.25}
  pins_8: {shape: pins, size: 30.9, clearance: 0.04, chamfer: 0.46, depth: 19.4, count: 4, approach: +x}
  sleeve_8: {shape: sleeve, size: 26.3, clearance: 0.35, chamfer: 0.39, depth: 17.6, friction: 0.36}

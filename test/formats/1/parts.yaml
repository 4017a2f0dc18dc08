version: 1
task: peg
fixed: {taught: {position: [0.5, 0.08, 0.029]}}
held: {markers: {ids: [4, 5, 6, 7], camera: top}, timeout: 1.0}
cameras:
  top: {position: [0.5, 0, 0.8], orientation: [1, 0, 0, 0], residual_mm: 0.4}

# A rectangular plug that goes sideways into a socket. Metres. See docs/own_parts.md.
name: plug
parts:
  kind: rectangular
  length: 0.04
  depth: 0.015
  density: 1200
  dimensions:
    size: [0.014, 0.008]
    hole_size: [0.0142, 0.0082]
    chamfer: 0.0007
layout:
  approach: +y

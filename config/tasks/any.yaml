# The task of the copilot `any`: an insertion that nobody has described. Its bounds are that
# copilot's. The parts only give the simulator something to show.
name: any
sentence: Pick up the part and insert it.
parts:
  kind: rectangular
  length: 0.04
  depth: 0.015
  dimensions:
    size: [0.016, 0.01]
    hole_size: [0.0163, 0.0103]
    chamfer: 0.0006
assistance:
  lift: 0.03

time: Zeit
robot/pose: [2, 3, 4, 5, 6, 7, 8]   # x, y, z and then the rotation
robot/wrench: [F1, F2, F3, M1, M2, M3]

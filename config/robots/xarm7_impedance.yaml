# A simulated xArm7 with a wrist sensor, under the FR3's Cartesian impedance over joint torques.
extends: fr3
arm: xarm7
sensor: wrist

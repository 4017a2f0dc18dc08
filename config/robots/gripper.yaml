# A simulated floating gripper under Cartesian compliance. SI units and radians.
version: 1
name: gripper
driver: sim
sensor: ideal
base_frame: base
state_rate: 75
home_position: [0.5, -0.06, 0.13]
home_orientation: [1, 0, 0, 0]
compliance:
  stiffness: 1000
  damping: 63
  angular_stiffness: 10
  angular_damping: 0.6
limits:
  workspace_low: [0.2, -0.35, 0.0]
  workspace_high: [0.8, 0.35, 0.5]
  speed: 0.4
  angular_speed: 2.0
  force: 50               # above the tasks' 40 N, so that this limit hides no failed trial
  torque: 5
  correction: 0.035       # how far a copilot's target may lie from the operator's command
  angular_correction: 0.5
  correction_speed: 0.2
  angular_correction_speed: 1.5
  jump: 0.15              # a command that jumps farther than this stops the arm
  engage_within: 0.02     # how near the fingertips a command must start
  angular_engage_within: 0.2
timeouts:
  operator: 0.12
  copilot: 0.1
  robot: 0.1

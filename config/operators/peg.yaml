# Simulated operators for peg tasks; surrogate/simulated/habits.py explains each key.
# They are fixed: each family's unassisted success lies within 0.1 of the 0.72 that people reached
# in the published study. Nothing may be trained or tuned on `held_out`.
version: 1
families:
  demonstrator:
    demonstrator: {control: position, delay: 0.25, misjudgement: [0.00126, 0.00067, 0.001], tilt_error: 0.014, motor_noise: 0.08, tremor: 0.00015, piece: 0.4, speed: 0.14, insert_speed: 0.028, tolerance: 0.0015, patience: 0.35, wiggle: 0.0005}
  tuning:
    novice: {control: position, delay: 0.29, misjudgement: [0.00147, 0.00080, 0.0014], tilt_error: 0.019, motor_noise: 0.11, tremor: 0.00025, piece: 0.45, speed: 0.12, insert_speed: 0.026, tolerance: 0.002, patience: 0.5, wiggle: 0.0}
    hasty: {control: rate, delay: 0.22, misjudgement: [0.00120, 0.00067, 0.0012], tilt_error: 0.016, motor_noise: 0.11, tremor: 0.00005, piece: 0.33, speed: 0.18, insert_speed: 0.036, tolerance: 0.0025, patience: 0.3, wiggle: 0.0006}
    cautious: {control: position, delay: 0.26, misjudgement: [0.00111, 0.00059, 0.0008], tilt_error: 0.012, motor_noise: 0.06, tremor: 0.00015, piece: 0.45, speed: 0.1, insert_speed: 0.018, tolerance: 0.001, patience: 0.3, wiggle: 0.0003}
    experienced: {control: rate, delay: 0.21, misjudgement: [0.00096, 0.00052, 0.0008], tilt_error: 0.010, motor_noise: 0.06, tremor: 0.00005, piece: 0.35, speed: 0.16, insert_speed: 0.028, tolerance: 0.0012, patience: 0.3, wiggle: 0.001}
  quirky:                 # also for tuning and training
    taps: {control: position, delay: 0.22, misjudgement: [0.0016, 0.0009, 0.001], tilt_error: 0.013, motor_noise: 0.08, tremor: 0.00015, piece: 0.3, speed: 0.16, insert_speed: 0.022, tolerance: 0.0025, patience: 0.4, wiggle: 0.0, taps: 3.5}
    late: {control: position, delay: 0.5, misjudgement: [0.0012, 0.0007, 0.001], tilt_error: 0.013, motor_noise: 0.08, tremor: 0.00015, piece: 0.4, speed: 0.16, insert_speed: 0.022, tolerance: 0.0018, patience: 0.12, wiggle: 0.0}
    leans: {control: rate, delay: 0.24, misjudgement: [0.0011, 0.0006, 0.001], tilt_error: 0.013, motor_noise: 0.07, tremor: 0.00005, piece: 0.36, speed: 0.16, insert_speed: 0.024, tolerance: 0.0016, patience: 0.5, wiggle: 0.0, lean: 0.06}
  held_out:
    novice: {control: rate, delay: 0.3, misjudgement: [0.00153, 0.00073, 0.0015], tilt_error: 0.020, motor_noise: 0.12, tremor: 0.00008, piece: 0.48, speed: 0.11, insert_speed: 0.024, tolerance: 0.0022, patience: 0.55, wiggle: 0.0}
    hasty: {control: position, delay: 0.23, misjudgement: [0.00127, 0.00060, 0.0012], tilt_error: 0.017, motor_noise: 0.1, tremor: 0.0003, piece: 0.32, speed: 0.2, insert_speed: 0.038, tolerance: 0.0028, patience: 0.2, wiggle: 0.0008}
    cautious: {control: rate, delay: 0.27, misjudgement: [0.00104, 0.00067, 0.0009], tilt_error: 0.011, motor_noise: 0.07, tremor: 0.00005, piece: 0.44, speed: 0.09, insert_speed: 0.016, tolerance: 0.0011, patience: 0.35, wiggle: 0.0002}
    experienced: {control: position, delay: 0.2, misjudgement: [0.00089, 0.00052, 0.0007], tilt_error: 0.010, motor_noise: 0.05, tremor: 0.00012, piece: 0.34, speed: 0.17, insert_speed: 0.03, tolerance: 0.0013, patience: 0.3, wiggle: 0.0012}

# For checking that everything runs: its figures mean nothing. small.yaml explains the keys.
version: 1
tasks: [peg]
imitation: tiny
recorded_seconds: 45
steps: {peg: 1}
rollouts: 4
tuning_rounds: 1
tuning_trials: 2
pilots: [noisy, knn]
trials: 2
ablation_trials: 2
attempts: 4
policy_trials: 2
from_images: [peg]

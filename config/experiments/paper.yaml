# The published sizes, which need a GPU and days. small.yaml explains the keys.
version: 1
tasks: [gear, peg, nut]
imitation: paper
recorded_seconds: 290
steps: {gear: 6550000, peg: 6550000, nut: 6550000}
rollouts: 2000
tuning_rounds: 10
tuning_trials: 500
trials: 1000
ablation_trials: 1000
attempts: 50
policy_trials: 200
from_images: [gear, peg, nut]

# Sizes for two cores.
version: 1
tasks: [gear, peg, nut]
robot: gripper            # the profile of a simulated robot
imitation: small          # a preset of config/imitation, or a YAML file
recorded_seconds: 290     # of the demonstrator, at most; every copilot and pilot comes from them
steps: {gear: 200000, peg: 200000, nut: 400000}   # for each trained copilot
rollouts: 300             # tried for the BC policy, and for the Expert; the successes are kept
tuning_rounds: 5          # for the virtual fixture; guided diffusion, with one number, takes two
tuning_trials: 120        # in each round
pilots: [laggy, noisy, expert, bc, knn, replay, held_out]   # the columns of Table I
trials: 100               # in each cell of Table I
ablation_trials: 300      # in each cell of the ablation
attempts: 50              # of the operators, for Table II
policy_trials: 200        # of each policy of Table II
from_images: [peg]        # the tasks on which Table II is also run from the wrist camera

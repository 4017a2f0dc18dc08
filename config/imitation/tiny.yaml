# For checking that everything runs: it learns next to nothing. small.yaml explains the keys.
version: 1
denoiser: mlp
widths: [32]
predicts: action
horizon: 8
executed: 8
batch: 32
steps: 50
learning_rate: 0.003
vision:
  size: [32, 24]
  widths: [8]
  blocks: 1
  batch: 8
  steps: 10

# The published sizes, which need a GPU. small.yaml explains the keys.
version: 1
denoiser: unet
widths: [512, 1024, 2048]
predicts: noise
horizon: 16
executed: 8
batch: 256
steps: 40000
learning_rate: 0.0001
vision:
  size: [200, 200]
  widths: [64, 128, 256, 512]   # ResNet-18
  blocks: 2
  batch: 256
  steps: 10000

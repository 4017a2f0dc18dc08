# A diffusion policy that two cores train in about a minute.
version: 1
denoiser: mlp             # or unet
widths: [128, 128, 128]   # of the MLP's blocks, or of the U-Net's levels
predicts: action          # or noise
horizon: 16               # actions planned, at 15 Hz
executed: 8               # of those, before it looks again
batch: 128
steps: 5000
learning_rate: 0.002
state_noise: 0.05         # on each input in training, in its standard deviations
vision:                   # with --cameras
  size: [96, 72]
  widths: [16, 24]        # of a ResNet's stages
  blocks: 1
  patches: true           # begin with 4 x 4 patches, and not with its costly first convolution
  batch: 32
  steps: 8000

"""The training rig on MuJoCo Warp: physics and random draws in torch tensors, on one device."""

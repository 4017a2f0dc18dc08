"""Where the back end runs. Asking does not import Warp."""

import torch


def has_gpu() -> bool:
    """Return whether torch sees an NVIDIA GPU. Its ROCm build also answers to `cuda`."""
    return torch.cuda.is_available() and torch.version.cuda is not None


def device_name() -> str:
    """Return the device, by a name that torch and Warp both know."""
    return f"cuda:{torch.cuda.current_device()}" if has_gpu() else "cpu"

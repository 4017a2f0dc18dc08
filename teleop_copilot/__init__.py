"""A copilot for teleoperated assembly, as a library. It needs no ROS, and only `train` needs torch.

Units are SI. A pose is `x, y, z, qx, qy, qz, qw` of the point between the fingertips, in the
robot's base frame. Bad input raises `UserError`.
"""

from copilot_core import __version__
from copilot_core.errors import UserError
from teleop_copilot.copilot import Copilot, Status
from teleop_copilot.offline import evaluate, fit, read_episodes, train

__all__ = [
    "Copilot",
    "Status",
    "UserError",
    "__version__",
    "evaluate",
    "fit",
    "read_episodes",
    "train",
]

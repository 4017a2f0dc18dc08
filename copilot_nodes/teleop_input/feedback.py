"""What the hand feels of the force on the tool."""

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import clip_offset
from copilot_nodes.devices.preset import Feedback
from copilot_nodes.devices.seat import to_base

_FAINTEST = 0.25  # share of the rumble at first touch; a pad's motor does not turn at much less
_HARD = 25.0  # N beyond first touch at which it is strongest


def felt(wrench: Array, feedback: Feedback, seat: float) -> Array:
    """Return a (1, 6) wrench on the tool as one for the hand: scaled, bounded, in its axes."""
    turned = feedback.scale * wrench @ to_base(seat).T
    return clip_offset(turned, feedback.force, feedback.torque)


def rumble(wrench: Array, feedback: Feedback) -> float:
    """Return how hard to shake, from 0 to 1."""
    beyond = float(np.linalg.norm(wrench[0, :3])) - feedback.contact
    return feedback.rumble * min(_FAINTEST + beyond / _HARD, 1.0) if beyond > 0 else 0.0

"""What resists a part on its way in, and on its way out: a connector's contacts, or a press fit.

It is dry friction along the axis. MuJoCo has that for a tendon, so one runs from the part's leading
end to far behind the fixture, and its friction is set from how deep the part is.
"""

import mujoco

from copilot_core.arrays import Array, clamp, norm
from copilot_core.geometry import Pose
from copilot_core.task import PartsSpec
from sim_training.world.shapes import HIDDEN

_FAR = 1.0  # m


def add_tendon(spec: mujoco.MjSpec, fixed: mujoco.MjsBody, held: mujoco.MjsBody) -> None:
    """Add the tendon, as yet without friction. Any softer, and a light part would creep."""
    tendon = spec.add_tendon(group=HIDDEN, solref_friction=[0.007, 1])
    tendon.solimp_friction = [0.9999, 0.9999, 0.001, 0.5, 2]
    for name, body, height in (("nose", held, 0.0), ("behind", fixed, -_FAR)):
        body.add_site(name=name, pos=[0, 0, height], group=HIDDEN)
        tendon.wrap_site(name)


def resistance(parts: PartsSpec, held: Pose, play: float) -> Array:
    """Return the (n,) newtons that resist held parts, given their poses in the fixed ones."""
    share = clamp(-held.position[:, 2] / parts.depth, 0.0, 1.0)
    share = share * (norm(held.position[:, :2])[:, 0] < play)
    return parts.press_fit * share + parts.retention * (share > 0.5)

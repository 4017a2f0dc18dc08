"""A shaft with a key, and a hole with its keyway."""

from manifold3d import CrossSection

from copilot_core.task import PartsSpec
from copilot_core.task.own_parts.dimensions import Keyed
from sim_training.world.own_parts.model import OwnParts
from sim_training.world.own_parts.pair import Pair
from sim_training.world.own_parts.sockets import COARSE, FINE, around, block, key


class Model(OwnParts):
    """A keyed task's parts."""

    @staticmethod
    def solids(parts: PartsSpec, wider: float = 0.0) -> Pair:
        """Return the shaft with its key, and the block."""
        size = Keyed.model_validate(parts.dimensions)
        radius, hole = size.diameter / 2, size.hole_diameter + wider
        keyway = key(hole / 2 + size.keyway[1], size.keyway[0] + wider)
        fine, coarse = (
            block([around(hole, sides), keyway], parts.depth, size.chamfer)
            for sides in (FINE, COARSE)
        )
        bar = key(radius + size.key[1], size.key[0]).extrude(parts.depth)
        shaft = CrossSection.circle(radius, FINE).extrude(parts.length)
        return Pair(shaft + bar, fine, parts.depth, radius, {"held": bar, "fixed": coarse})

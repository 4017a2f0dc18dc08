"""A round pin and its hole, at any angle."""

from manifold3d import CrossSection, Manifold

from copilot_core.task import PartsSpec
from copilot_core.task.own_parts.dimensions import Round
from sim_training.world.own_parts.model import OwnParts
from sim_training.world.own_parts.pair import Pair
from sim_training.world.own_parts.sockets import COARSE, FINE, around, block


class Model(OwnParts):
    """A round task's parts."""

    @staticmethod
    def solids(parts: PartsSpec, wider: float = 0.0) -> Pair:
        """Return the pin and the block."""
        size = Round.model_validate(parts.dimensions)
        fine, coarse = (
            block([around(size.hole_diameter + wider, sides)], parts.depth, size.chamfer)
            for sides in (FINE, COARSE)
        )
        pin = CrossSection.circle(size.diameter / 2, FINE).extrude(parts.length)
        return Pair(
            pin, fine, parts.depth, size.diameter / 2, {"held": Manifold(), "fixed": coarse}
        )

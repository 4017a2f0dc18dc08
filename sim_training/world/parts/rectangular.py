"""A rectangular plug and its socket."""

from manifold3d import CrossSection

from copilot_core.task import PartsSpec
from copilot_core.task.own_parts.dimensions import Rectangular
from sim_training.world.own_parts.model import OwnParts
from sim_training.world.own_parts.pair import Pair
from sim_training.world.own_parts.sockets import block


class Model(OwnParts):
    """A rectangular task's parts."""

    @staticmethod
    def solids(parts: PartsSpec, wider: float = 0.0) -> Pair:
        """Return the plug and the block."""
        size = Rectangular.model_validate(parts.dimensions)
        socket = CrossSection.square([side + wider for side in size.hole_size], center=True)
        plug = CrossSection.square(size.size, center=True).extrude(parts.length)
        return Pair(plug, block([socket], parts.depth, size.chamfer), parts.depth)

"""Two parts from mesh files, which the task carries within it."""

from manifold3d import JoinType

from copilot_core.task import PartsSpec, Task
from copilot_core.task.own_parts.meshes import between, bounds, unpack
from sim_training.world.own_parts.model import OwnParts
from sim_training.world.own_parts.pair import Pair

_UNDER = 0.001  # m left under a part that goes right through its fixture


class Model(OwnParts):
    """A mesh task's parts."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        if not task.parts.shapes:
            raise self.refusal("the meshes have not been read: load the task from its file.")
        bottom = float(bounds(unpack(task.parts.shapes.fixed))[0, 2])
        self.mouth_height = max(-bottom, task.parts.depth + _UNDER)

    @staticmethod
    def solids(parts: PartsSpec, wider: float = 0.0) -> Pair:
        """Return the meshes. A wider hole is cut around the outline of all that goes in."""
        assert parts.shapes
        pair = Pair(unpack(parts.shapes.held), unpack(parts.shapes.fixed), parts.depth)
        if not wider:
            return pair
        outline = between(pair.held, 0, 0.98 * parts.depth).project()
        cutter = outline.offset(pair.gap + wider / 2, JoinType.Miter).extrude(2 * parts.depth)
        return Pair(pair.held, pair.fixed - cutter.translate((0, 0, -parts.depth)), parts.depth)

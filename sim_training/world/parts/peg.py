"""A round peg and a chamfered hole."""

import mujoco
from pydantic import Field, PositiveFloat

from copilot_core.files.config import Config
from copilot_core.task import Task
from sim_training.world.assembly import FIXED, GRIPPED, HELD, OBSTACLE, Parts
from sim_training.world.shapes import BRASS, HIDDEN, STEEL, add_ring, add_upright

WALL = 0.02  # m of block around the hole
_FLOOR = 0.004  # m of block under it


class Dimensions(Config):
    """In metres."""

    peg_diameter: PositiveFloat
    hole_diameter: PositiveFloat
    chamfer: float = Field(gt=0, le=0.001)


class Model(Parts):
    """A peg task's parts."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._size = size = self.dimensions(Dimensions)
        if size.peg_diameter >= size.hole_diameter:
            raise self.refusal("the peg does not fit: make peg_diameter less than hole_diameter.")
        self.mouth_height, self.play = task.parts.depth + _FLOOR, size.hole_diameter / 2

    def build(self, spec: mujoco.MjSpec, fixed: mujoco.MjsBody, held: mujoco.MjsBody) -> None:
        """Add the peg and the block."""
        parts, size = self.task.parts, self._size
        radius, depth = size.peg_diameter / 2, parts.depth
        steel = {"density": parts.density, "friction": [parts.friction, 0, 0], "priority": 1}
        add_upright(held, "cylinder", radius, 0, parts.length, rgba=BRASS, **steel, **HELD)
        # The fingers meet only its side, and a capsule gives them that side at far less cost.
        top = parts.length - radius
        add_upright(held, "capsule", radius, radius, top, mass=0, group=HIDDEN, **GRIPPED)

        inner = size.hole_diameter / 2
        outer = inner + WALL
        profile = [(inner, -depth), (inner, -size.chamfer), (inner + size.chamfer, 0.0)]
        add_ring(spec, fixed, [*profile, (outer, 0.0), (outer, -depth)], rgba=STEEL, **FIXED)
        fixed.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=[outer, outer, _FLOOR / 2],
            pos=[0, 0, -depth - _FLOOR / 2],
            rgba=STEEL,
            **FIXED,
        )
        # The fingers cannot enter the hole, so to them the block is one solid.
        add_upright(fixed, "cylinder", outer, -depth, 0, group=HIDDEN, **OBSTACLE)

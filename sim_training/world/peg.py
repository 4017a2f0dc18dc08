"""A round peg and a chamfered hole."""

import mujoco
import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose
from copilot_core.task import Task
from sim_training.world.parts import FIXED, GRIPPED, HELD, OBSTACLE

_WEDGES = 12  # MuJoCo collides convex shapes, so the hole is a ring of them.
_BLOCK_RADIUS = 0.02
_FLOOR = 0.004  # m of block under the hole


class Model:
    """The `Parts` of a peg task."""

    def __init__(self, task: Task) -> None:
        self._parts, self._within = task.parts, task.rules.seated_within
        self.mouth_height = task.parts.depth + _FLOOR

    def build(self, spec: mujoco.MjSpec, fixed: mujoco.MjsBody, held: mujoco.MjsBody) -> None:
        """Add the peg and the block."""
        parts, shape = self._parts, mujoco.mjtGeom
        held.add_geom(
            type=shape.mjGEOM_CYLINDER,
            size=[parts.peg_diameter / 2, parts.length / 2, 0],
            pos=[0, 0, parts.length / 2],
            density=parts.density,
            friction=[parts.friction, 0, 0],
            priority=1,
            rgba=[0.85, 0.62, 0.2, 1],
            **HELD,
        )
        # The fingers meet only its side, and a capsule gives them that side at far less cost.
        held.add_geom(
            type=shape.mjGEOM_CAPSULE,
            size=[parts.peg_diameter / 2, (parts.length - parts.peg_diameter) / 2, 0],
            pos=[0, 0, parts.length / 2],
            mass=0,
            group=3,
            **GRIPPED,
        )
        # A wedge's flat inner face touches the true circle, so the clearance is the true one.
        inner, half = parts.hole_diameter / 2, np.pi / _WEDGES
        outer = inner + _BLOCK_RADIUS
        profile = [(inner, -parts.depth), (inner, -parts.chamfer), (inner + parts.chamfer, 0.0)]
        profile += [(outer, 0.0), (outer, -parts.depth)]
        corners = [(r, side * r * np.tan(half), z) for r, z in profile for side in (-1, 1)]
        spec.add_mesh(name="wedge", uservert=np.ravel(corners))
        steel = [0.55, 0.6, 0.66, 1]
        for angle in 2 * half * np.arange(_WEDGES):
            quat = [np.cos(angle / 2), 0, 0, np.sin(angle / 2)]
            fixed.add_geom(type=shape.mjGEOM_MESH, meshname="wedge", quat=quat, rgba=steel, **FIXED)
        fixed.add_geom(
            type=shape.mjGEOM_BOX,
            size=[outer, outer, _FLOOR / 2],
            pos=[0, 0, -parts.depth - _FLOOR / 2],
            rgba=steel,
            **FIXED,
        )
        # The fingers cannot enter the hole, so to them the block is one solid.
        fixed.add_geom(
            type=shape.mjGEOM_CYLINDER,
            size=[outer, parts.depth / 2, 0],
            pos=[0, 0, -parts.depth / 2],
            group=3,
            **OBSTACLE,
        )

    def seated(self, held: Pose) -> Array:
        """Return where the peg's end is inside the hole and near its bottom."""
        inside = np.linalg.norm(held.position[:, :2], axis=1) < self._parts.hole_diameter / 2
        return inside & (held.position[:, 2] < self._within - self._parts.depth)

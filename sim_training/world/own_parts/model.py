"""What the kinds `round`, `rectangular`, `keyed` and `mesh` share: from solids to geoms."""

import atexit
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

import mujoco
from manifold3d import Manifold

from copilot_core.errors import UserError
from copilot_core.task import PartsSpec, Task
from copilot_core.task.cell_frame import CellFrame
from copilot_core.task.grasp import PAD
from copilot_core.task.own_parts.meshes import arrays_of, between, bounds
from sim_training.world.assembly import DECOR, FIXED, GRIPPED, HELD, OBSTACLE, Parts
from sim_training.world.own_parts.holder import add_board, add_holder, holder_depth
from sim_training.world.own_parts.pair import Pair
from sim_training.world.own_parts.sockets import FLOOR
from sim_training.world.shapes import BRASS, HIDDEN, STEEL, add_upright

# MuJoCo's contacts are as soft as a body is light. A lighter part would sink into the hole's wall
# by more than its clearance, so it gets this inertia, and keeps its own weight.
_LEAST_MASS = 0.02  # kg
_PLAY = 0.003  # m
_FLAT = 0.001  # m above the mouth, within which a fixture is one solid to the fingers


class OwnParts(Parts):
    """A kind has only to say what its solids are."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self.mouth_height = task.parts.depth + FLOOR

    @cached_property
    def play(self) -> float:  # type: ignore[override]
        """Wider in a loose fit, where a part may stand in a corner."""
        return _PLAY + 1.5 * self.pair.gap

    @staticmethod
    def solids(parts: PartsSpec, wider: float = 0.0) -> Pair:
        """Return both parts, with the hole made `wider` by so many metres."""
        raise NotImplementedError

    @property
    def pair(self) -> Pair:
        """The solids. What is worked out from them is kept for the next scene."""
        return _pair(self.solids, self.task.parts.model_dump_json())

    def build(self, spec: mujoco.MjSpec, fixed: mujoco.MjsBody, held: mujoco.MjsBody) -> None:
        """Add the solids to be seen, and their convex pieces to be felt."""
        task, pair = self.task, self.pair
        if pair.misfit:
            raise UserError(f"the task {task.name}: {pair.misfit}")
        mass = task.parts.density * pair.held.volume()
        held.gravcomp = max(1 - mass / _LEAST_MASS, 0.0)
        _add(spec, held, pair.held, rgba=BRASS, mass=max(mass, _LEAST_MASS), **DECOR)
        _add(spec, fixed, pair.fixed, rgba=STEEL, **DECOR)

        felt = {"group": HIDDEN, "mass": 0}
        rubs = {"friction": [task.parts.friction, 0, 0], "priority": 1, **felt}
        for piece in pair.held_pieces:
            _add(spec, held, piece, **rubs, **_both(HELD, GRIPPED))
        if radius := pair.shaft:
            length = task.parts.length
            slim = task.grasp.height + radius < length  # A capsule costs the fingers far less.
            add_upright(held, "cylinder", radius, 0, length, **rubs, **HELD)
            ends = ("capsule", radius, length - radius) if slim else ("cylinder", 0, length)
            add_upright(held, ends[0], radius, ends[1], ends[2], **felt, **GRIPPED)

        box = bounds(pair.fixed)
        reaches_in = task.grasp.height - PAD < task.parts.depth  # as beside a sleeve on its shaft
        flat = box[1, 2] < _FLAT and not (reaches_in and task.parts.shapes)
        for piece in pair.fixed_pieces:
            _add(spec, fixed, piece, **felt, **(FIXED if flat else _both(FIXED, OBSTACLE)))
        if flat:
            _add(spec, fixed, pair.fixed.hull(), **felt, **OBSTACLE)
        if task.layout.holder:
            add_holder(self, bounds(between(pair.held, 0, holder_depth(task))), fixed, held)
            if CellFrame.of(task).moved:
                add_board(self, box, fixed)


@lru_cache(maxsize=8)
def _pair(solids: Callable[[PartsSpec], Pair], parts: str) -> Pair:
    return solids(PartsSpec.model_validate_json(parts))


atexit.register(_pair.cache_clear)  # manifold3d complains of solids that outlive Python.


def _both(one: dict[str, int], other: dict[str, int]) -> dict[str, int]:
    return {key: one[key] | other[key] for key in one}


def _add(spec: mujoco.MjSpec, body: mujoco.MjsBody, solid: Manifold, **geom: Any) -> None:
    (vertices, triangles), name = arrays_of(solid), f"solid{len(spec.meshes)}"
    mesh = spec.add_mesh(name=name, uservert=vertices.ravel(), userface=triangles.ravel())
    mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_EXACT
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, **geom)

"""A spur gear that goes onto a shaft, between neighbours that it must mesh with."""

from typing import Any

import mujoco
import numpy as np
from pydantic import Field, PositiveFloat

from copilot_core.files.config import Config
from copilot_core.task import Task
from sim_training.world.assembly import DECOR, GRIPPED, OBSTACLE, SOLID, Parts
from sim_training.world.shapes import (
    BRASS,
    HIDDEN,
    STEEL,
    about_z,
    add_ring,
    add_upright,
    use_midphase,
)

_PLATE = 0.005  # m thick
_ADDENDUM, DEDENDUM, _TOOTH = 1.0, 1.25, 1.2  # modules: outward, inward, and across a tooth
_BORE = {"contype": 0b0100, "conaffinity": 0}
_SHAFT = {"contype": 0, "conaffinity": 0b0100}
_TEETH = {"contype": 0b1000, "conaffinity": 0}
_OTHER_TEETH = {"contype": 0, "conaffinity": 0b1000}
_BLUE = [0.25, 0.45, 0.72, 1]


class Neighbour(Config):
    """A gear that is already on its shaft, and turns freely."""

    teeth: int = Field(ge=8, le=200)
    offset: float  # m along x from the empty shaft
    face_width: PositiveFloat


class Dimensions(Config):
    """In metres."""

    module: PositiveFloat  # pitch diameter per tooth
    teeth: int = Field(ge=8, le=200)
    face_width: PositiveFloat
    hub_diameter: PositiveFloat
    bore_diameter: PositiveFloat
    shaft_diameter: PositiveFloat
    chamfer: float = Field(gt=0, le=0.001)
    bearing_friction: PositiveFloat  # N m that it takes to turn a neighbour
    neighbours: tuple[Neighbour, ...]


class Model(Parts):
    """A gear task's parts. The mouth is the top of the empty shaft."""

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._size = size = self.dimensions(Dimensions)
        if size.shaft_diameter >= size.bore_diameter:
            raise self.refusal("the gear does not fit: make shaft_diameter less than the bore's.")
        for other in size.neighbours:
            nominal = size.module * (size.teeth + other.teeth) / 2
            if not 0 <= abs(other.offset) - nominal < size.module:
                raise self.refusal(
                    f"the neighbour at {other.offset:g} cannot mesh: put it between {nominal:g} "
                    f"and {nominal + size.module:g} m away."
                )
        self.mouth_height, self.play = task.parts.depth + _PLATE, size.bore_diameter / 2
        reaches = [abs(other.offset) + self._root(other.teeth) for other in size.neighbours]
        self.apart = max(reaches, default=0.0) + 0.06

    def build(self, spec: mujoco.MjSpec, fixed: mujoco.MjsBody, held: mujoco.MjsBody) -> None:
        """Add the gear, the plate with its shafts, and the neighbours."""
        use_midphase(spec)
        self._build_gear(spec, held)
        size, depth = self._size, self.task.parts.depth
        shaft = size.shaft_diameter / 2
        add_upright(fixed, "cylinder", shaft, -depth, 0, rgba=STEEL, **_SHAFT)
        centres = [0.0, *(other.offset for other in size.neighbours)]
        margin = 0.01 + self._root(size.teeth) / 2
        fixed.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=[(max(centres) - min(centres)) / 2 + margin, margin, _PLATE / 2],
            pos=[(max(centres) + min(centres)) / 2, 0, -depth - _PLATE / 2],
            rgba=STEEL,
            **OBSTACLE,
        )
        for number, other in enumerate(size.neighbours):
            body = fixed.add_body(pos=[other.offset, 0, -depth])
            # Friction any softer than this creeps, and the gear that lands drags this one along.
            body.add_joint(
                name=f"neighbour{number}",
                frictionloss=size.bearing_friction,
                armature=1e-4,
                solimp_friction=[0.99, 0.999, 0.001, 0.5, 2],
                solref_friction=[0.007, 1],
            )
            root = self._root(other.teeth)
            add_upright(body, "cylinder", root, 0, other.face_width, rgba=_BLUE, **OBSTACLE)
            add_upright(body, "cylinder", shaft, 0, depth, mass=0, rgba=STEEL, **_SHAFT)
            first = self.first_tooth(other)
            self._add_teeth(body, other.teeth, other.face_width, first, rgba=_BLUE, **_OTHER_TEETH)

    def first_tooth(self, other: Neighbour) -> float:
        """Return the angle of a neighbour's tooth, as a gear with a tooth along x has left it."""
        facing, offered = (
            (np.pi, 0.5) if other.offset > 0 else (0.0, (self._size.teeth + 1) % 2 / 2)
        )
        return facing + offered * 2 * np.pi / other.teeth

    def _build_gear(self, spec: mujoco.MjSpec, held: mujoco.MjsBody) -> None:
        parts, size = self.task.parts, self._size
        root, face = self._root(size.teeth), size.face_width
        bore, hub = size.bore_diameter / 2, size.hub_diameter / 2
        rubs: dict[str, Any] = {"friction": [parts.friction, 0, 0], "priority": 1}
        drawn = {"density": parts.density, "rgba": BRASS}
        unseen: dict[str, Any] = {"mass": 0, "group": HIDDEN}
        add_upright(held, "cylinder", root, 0, face, **rubs, **drawn, **SOLID)
        add_upright(held, "cylinder", hub, face, parts.length, **drawn, **DECOR)
        # The fingers meet only the hub's side, and a capsule gives them that at far less cost.
        add_upright(held, "capsule", hub, face, parts.length, **unseen, **GRIPPED)
        profile = [(bore, parts.length), (bore, size.chamfer), (bore + size.chamfer, 0.0)]
        profile += [(root, 0.0), (root, face), (hub, parts.length)]
        add_ring(spec, held, profile, **rubs, **unseen, **_BORE)
        self._add_teeth(held, size.teeth, face, 0.0, **rubs, **drawn, **_TEETH)

    def _root(self, teeth: int) -> float:
        return self._size.module * (teeth / 2 - DEDENDUM)

    def _add_teeth(
        self, body: mujoco.MjsBody, teeth: int, face: float, first: float, **geom: Any
    ) -> None:
        module = self._size.module
        half = module * (_ADDENDUM + DEDENDUM) / 2
        centre = self._root(teeth) + half
        for angle in first + 2 * np.pi * np.arange(teeth) / teeth:
            body.add_geom(
                type=mujoco.mjtGeom.mjGEOM_BOX,
                size=[half, module * _TOOTH / 2, face / 2],
                pos=[centre * np.cos(angle), centre * np.sin(angle), face / 2],
                quat=about_z(angle),
                **geom,
            )

"""A hexagonal nut and a bolt, with a right-hand thread.

The bolt's thread is a helix of capsules, and the nut's is a helix of spheres that run between
them. Nothing couples turning to advancing but those contacts.
"""

import mujoco
import numpy as np
from pydantic import PositiveFloat

from copilot_core.arrays import Array, clamp, namespace, norm
from copilot_core.files.config import Config
from copilot_core.geometry import Pose, to_matrix, wrapped
from copilot_core.task import Task
from sim_training.world.assembly import DECOR, OBSTACLE, SOLID, Parts
from sim_training.world.shapes import (
    BRASS,
    HIDDEN,
    STEEL,
    about_z,
    add_ring,
    add_upright,
    use_midphase,
)

WIRE, _APART = 0.257, 0.229  # pitches: each helix's thickness, and how far the nut's lies outside
SLACK = 0.07  # pitches by which the nut can shift sideways
_BOLT_TURNS, _BOLT_PIECES = 4, 24
_NUT_TURNS, _NUT_PIECES = 2, 6
LEAD_IN = np.radians(40)  # turn from equal headings to where the nut's thread is under the bolt's
_HEAD = 0.01  # m thick
_THREAD = {"contype": 0b0100, "conaffinity": 0}
_BOLT = {"contype": 0, "conaffinity": 0b0100}


class Dimensions(Config):
    """In metres and radians."""

    diameter: PositiveFloat  # across the bolt's thread
    pitch: PositiveFloat
    across_flats: PositiveFloat
    bolt_length: PositiveFloat
    turn: PositiveFloat  # on the thread, for success
    crossed_tilt: PositiveFloat  # a nut tilted by more than this,
    crossed_turn: PositiveFloat  # and turned this far against the bolt, is cross-threaded


class Model(Parts):
    """A nut task's parts. The mouth is the bolt's end."""

    winds_up = True
    memory_size = 3  # the last heading, the turn made on the thread, and the turn made askew

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._size = size = self.dimensions(Dimensions)
        if size.across_flats <= size.diameter + 2 * size.pitch:
            raise self.refusal("the nut has no wall: make across_flats larger.")
        if size.turn > 2 * np.pi * (_BOLT_TURNS - 2):
            raise self.refusal(f"turn is in radians, and at most {_BOLT_TURNS - 2} whole turns.")
        self.mouth_height, self.play = size.bolt_length + _HEAD, 0.4 * size.pitch
        self.apart = size.across_flats + 0.05
        self._wire = WIRE * size.pitch
        self._radius = size.diameter / 2 - self._wire  # of the bolt's helix
        # The nut's height when its thread, resting on the bolt's, is about to pass under it.
        resting = size.pitch * np.sqrt((2 * WIRE) ** 2 - _APART**2)
        self._caught = resting - 2 * self._wire - size.pitch

    def build(self, spec: mujoco.MjSpec, fixed: mujoco.MjsBody, held: mujoco.MjsBody) -> None:
        """Add the bolt, standing on its head, and the nut."""
        use_midphase(spec)
        parts, size, shape = self.task.parts, self._size, mujoco.mjtGeom
        core, length = self._radius + (_APART - WIRE - SLACK) * size.pitch, size.bolt_length
        add_upright(fixed, "cylinder", core, -length, 0, rgba=STEEL, **_BOLT)
        head = size.across_flats / 2
        add_upright(fixed, "cylinder", head, -length - _HEAD, -length, rgba=STEEL, **OBSTACLE)
        pieces = np.arange(int((length - 2 * self._wire) / size.pitch * _BOLT_PIECES) + 1)
        points = self._helix(self._radius, -2 * np.pi * pieces / _BOLT_PIECES, 0.0, -self._wire)
        for i in pieces[:-1]:
            fixed.add_geom(
                type=shape.mjGEOM_CAPSULE,
                size=[self._wire, 0, 0],
                fromto=[*points[i], *points[i + 1]],
                rgba=STEEL,
                **(_BOLT if i < _BOLT_TURNS * _BOLT_PIECES else DECOR),
            )

        rubs = {"friction": [parts.friction, 0, 0], "priority": 1, "mass": 0, "group": HIDDEN}
        radius = self._radius + _APART * size.pitch
        angles = 2 * np.pi * np.arange(_NUT_TURNS * _NUT_PIECES) / _NUT_PIECES
        for point in self._helix(radius, angles, LEAD_IN, self._wire):
            held.add_geom(size=[self._wire, 0, 0], pos=point, **rubs, **_THREAD)
        bore, flat, top = size.diameter / 2, size.across_flats / 2, parts.length
        for angle in np.radians([30, 90, 150]):  # Three boxes make a hexagon, with flats on y.
            half = [flat, flat * np.tan(np.pi / 6), top / 2]
            box = {"size": half, "pos": [0, 0, top / 2], "quat": about_z(angle)}
            held.add_geom(type=shape.mjGEOM_BOX, **box, **rubs, **SOLID)
        profile = [(bore, 0.0), (flat, 0.0), (flat, top), (bore, top)]
        add_ring(spec, held, profile, 6, density=parts.density, rgba=BRASS, **DECOR)

    def assess(self, held: Pose, memory: Array) -> tuple[Array, Array]:
        """Count the turn made on the thread, and the turn made askew against it."""
        size, axes, height = self._size, to_matrix(held.orientation), held.position[:, 2]
        xp = namespace(height)
        heading = xp.atan2(axes[:, 1, 0], axes[:, 0, 0])
        tightened = wrapped(memory[:, 0] - heading)
        off_axis = norm(held.position[:, :2])[:, 0]
        tilt = xp.acos(clamp(axes[:, 2, 2], -1.0, 1.0))

        # On the thread, height follows heading, to within a whole number of turns.
        turns = (height - self._caught) / size.pitch - (heading + LEAD_IN) / (2 * np.pi)
        in_step = abs(turns - xp.round(turns)) < 0.2
        over = (off_axis < size.diameter / 4) & (height < 0)
        askew = over & (tilt > size.crossed_tilt)
        on_thread = over & in_step & (off_axis < self.play) & ~askew
        memory[:, 0] = heading
        memory[:, 1] = over * (memory[:, 1] + tightened * (on_thread | (tightened < 0)))
        memory[:, 2] = over * clamp(memory[:, 2] + tightened * askew, 0.0, np.inf)
        done = on_thread & (height < self._caught) & (memory[:, 1] >= size.turn)
        return done, memory[:, 2] > size.crossed_turn

    def progression(self, held: Pose, memory: Array) -> Array:
        """Return the turn made on the thread, in quarter turns, up to one."""
        return np.clip(memory[:, 1] / (np.pi / 2), 0, 1)

    def _helix(self, radius: float, angles: Array, heading: float, height: float) -> Array:
        rise = height + self._size.pitch * angles / (2 * np.pi)
        return np.stack(
            [radius * np.cos(angles + heading), radius * np.sin(angles + heading), rise], 1
        )

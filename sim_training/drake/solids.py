"""Each task's parts as they would be made, for hydroelastic contact.

Of two solids that touch, one may be rigid, and then has any shape. The other is compliant, and
must be convex or made of convex pieces. So a hole, a bolt and a gear are true meshes.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from manifold3d import CrossSection, Manifold

from copilot_core.errors import UserError
from copilot_core.task.own_parts.meshes import between
from sim_training.fixtures.gear import involute
from sim_training.fixtures.nut import DEPTH, threaded_rod
from sim_training.fixtures.solids import MM, hexagon, outline
from sim_training.world.assembly import Parts
from sim_training.world.own_parts.model import OwnParts
from sim_training.world.parts import gear, nut, peg

_SIDES = 32  # of a circle
_SEGMENTS, _TURNS = 24, 2  # of the nut's thread: in a turn, and turns
# Pitches beyond the root. With this, the thread catches after the turn that the task gives.
_COUNTERSINK = 0.37


class Rod(NamedTuple):
    """An upright cylinder."""

    radius: float
    bottom: float
    top: float
    x: float = 0.0


class Body(NamedTuple):
    """The solids of one rigid body, in metres."""

    rigid: Manifold | None = None
    compliant: tuple[Manifold | Rod, ...] = ()


class Solids(NamedTuple):
    """All that touches, but for the fingers and the table."""

    held: Body
    fixed: Body
    whole: Manifold  # the held part, for its inertia
    modulus: float  # Pa
    wheels: tuple[tuple[float, Body], ...] = ()  # that turn freely, each at its x
    bearing_friction: float = 0.0


def solids_of(parts: Parts) -> Solids:
    """Return a task's solids."""
    if isinstance(parts, peg.Model):
        return _peg(parts)
    if isinstance(parts, nut.Model):
        return _nut(parts)
    if isinstance(parts, gear.Model):
        return _gear(parts)
    if not isinstance(parts, OwnParts):
        raise UserError(f"Drake has no model of the kind {parts.task.parts.kind}: drop --engine.")
    pair = parts.pair
    rods = [Rod(pair.shaft, 0, parts.task.parts.length)] * bool(pair.shaft)
    return Solids(Body(None, (*rods, *pair.held_pieces)), Body(pair.fixed), pair.held, 1e10)


def _revolved(profile: list[tuple[float, float]], outside: bool = False) -> Manifold:
    """Return a turned solid. Its flats lie inside the true circles, or else `outside` them."""
    wider = 1 / np.cos(np.pi / _SIDES) if outside else 1.0
    points = [(wider * radius, z) for radius, z in profile]
    return outline([(0, points[0][1]), *points, (0, points[-1][1])]).revolve(_SIDES)


def _peg(parts: peg.Model) -> Solids:
    size, spec = parts.dimensions(peg.Dimensions), parts.task.parts
    inner, chamfer = size.hole_diameter / 2, size.chamfer
    bore = [(inner, -spec.depth), (inner, -chamfer), (inner + 2 * chamfer, chamfer)]
    block = _revolved([(inner + peg.WALL, -parts.mouth_height), (inner + peg.WALL, 0)])
    rod = Rod(size.peg_diameter / 2, 0, spec.length)
    whole = _revolved([(rod.radius, 0), (rod.radius, rod.top)])
    return Solids(Body(None, (rod,)), Body(block - _revolved(bore, outside=True)), whole, 1e10)


def _nut(parts: nut.Model) -> Solids:
    """A metric thread that runs out in a cone on both parts, in the phase that the judge counts."""
    size, length = parts.dimensions(nut.Dimensions), parts.task.parts.length
    pitch, crest, flat = size.pitch, size.diameter / 2, size.across_flats / 2
    depth, wire = DEPTH * pitch, nut.WIRE * pitch
    turns = int(size.bolt_length / pitch) + 1
    rod = threaded_rod(size.diameter, pitch, (turns + 1) * pitch)
    # At the angle 0, the rod has the middle of a crest this far below each whole pitch.
    rod = rod.translate((0, 0, (0.01 + 1 / 16 - turns) * pitch - wire))
    tapered = _revolved(
        [(2 * crest, -size.bolt_length), (2 * crest, -crest - depth), (crest - depth, 0)]
    )
    head = _revolved([(flat, -parts.mouth_height), (flat, -size.bolt_length)])

    root = (crest + nut.SLACK * pitch) / np.cos(np.pi / _SEGMENTS)
    tip = root - depth
    section = [(tip, -pitch / 8), (tip, pitch / 8), (root, 7 * pitch / 16), (root, -7 * pitch / 16)]
    around = hexagon(2 * flat).extrude(length)
    mouth = root + _COUNTERSINK * pitch
    countersunk = around - _revolved([(mouth + depth, -depth), (tip / 2, mouth - tip / 2)])

    def rim(angle: float) -> list[tuple[float, float, float]]:
        x, y = np.cos(angle + nut.LEAD_IN), np.sin(angle + nut.LEAD_IN)
        return [(r * x, r * y, z + wire + pitch * angle / (2 * np.pi)) for r, z in section]

    ends = 2 * np.pi * np.arange(-_SEGMENTS // 2, _TURNS * _SEGMENTS + 1) / _SEGMENTS
    cut = (Manifold.hull_points([*rim(a), *rim(b)]) ^ countersunk for a, b in pairwise(ends))
    thread = [piece.hull() for piece in cut if piece.volume() > 1e-9]
    half = np.tan(np.pi / 6)
    wall = outline(
        [(root, -half * root), (flat, -half * flat), (flat, half * flat), (root, half * root)]
    )
    walls = [wall.rotate(30 + 60 * side).extrude(length) for side in range(6)]
    whole = around - _revolved([(root, -1), (root, 1)])
    return Solids(
        Body(None, (*thread, *walls)), Body((rod ^ tapered).simplify(2e-5) + head), whole, 1e9
    )


def _gear(parts: gear.Model) -> Solids:
    size, spec = parts.dimensions(gear.Dimensions), parts.task.parts
    bore, chamfer, shaft = size.bore_diameter / 2, size.chamfer, size.shaft_diameter / 2

    def wheel(teeth: int) -> CrossSection:
        return involute(teeth, MM * size.module, 0.0).scale((1 / MM, 1 / MM))

    hollow = [(bore + 2 * chamfer, -chamfer), (bore, chamfer), (bore, 2 * spec.length)]
    hub = _revolved([(size.hub_diameter / 2, 0), (size.hub_diameter / 2, spec.length)])
    whole = wheel(size.teeth).extrude(size.face_width) + hub - _revolved(hollow, outside=True)
    wheels = []
    for other in size.neighbours:
        root = size.module * (other.teeth / 2 - gear.DEDENDUM)
        half, reach = np.tan(np.pi / other.teeth), 2 * root
        slice_ = outline(
            [
                (root, -half * root),
                (reach, -half * reach),
                (reach, half * reach),
                (root, half * root),
            ]
        )
        tooth = (wheel(other.teeth) ^ slice_).hull().extrude(other.face_width)
        angles = np.degrees(parts.first_tooth(other)) + 360 * np.arange(other.teeth) / other.teeth
        teeth = [tooth.rotate((0, 0, angle)) for angle in angles]
        wheels.append((other.offset, Body(None, (Rod(root, 0, other.face_width), *teeth))))
    shafts = [Rod(shaft, -spec.depth, 0, x) for x in (0.0, *(x for x, _ in wheels))]
    plate = between(Manifold.cube((0.16, 0.04, 1), center=True), -parts.mouth_height, -spec.depth)
    fixed = Body(None, (*shafts, plate))
    return Solids(Body(whole), fixed, whole, 1e9, tuple(wheels), size.bearing_friction)

"""A design as a task."""

from pathlib import Path
from typing import Any

import numpy as np
from manifold3d import CrossSection, JoinType, Manifold

from copilot_core.task import Task
from copilot_core.task.own_parts.defaults import complete
from copilot_core.task.own_parts.meshes import pack
from sim_training.part_family.designs import Design
from sim_training.world.own_parts.sockets import COARSE, FLOOR, around, block

_MM = 0.001
_STANDS_OUT = 0.025  # m of part above the mouth
_NECK = 0.002  # m between the mouth and the handle
_LEAST_HANDLE = 0.003  # m from the axis to its sides
_WALL = 0.003  # m, of a sleeve
_ROUND = 32  # sides of a pin or a shaft
_WAIST = 0.55  # a star's inner radius over its outer one


def to_task(name: str, design: Design) -> Task:
    """Return the task, laid out as a lab's own parts are. The part waits in a holder."""
    depth = _MM * design.depth
    parts = {"length": depth + _STANDS_OUT, "depth": depth} | _shape(design)
    parts |= design.model_dump(include={"friction", "retention", "press_fit"})
    layout = {"approach": design.approach, "holder": True}
    data = {"name": name, "parts": parts, "layout": layout, "assistance": {"lift": 0.03}}
    return Task.model_validate(complete(data, Path(name)))


def _shape(design: Design) -> dict[str, Any]:
    size, clearance, chamfer = (_MM * mm for mm in (design.size, design.clearance, design.chamfer))
    dimensions: dict[str, Any] = {"diameter": size, "hole_diameter": size + clearance}
    if design.shape == "rectangular":
        sides = np.array([size, size * design.ratio])
        dimensions = {"size": sides.tolist(), "hole_size": (sides + clearance).tolist()}
    elif design.shape == "keyed":
        key = np.array([size / 4, size / 8])
        dimensions |= {"key": key.tolist(), "keyway": (key + clearance).tolist()}
    elif design.shape != "round":
        held, fixed, symmetry = _solids(design, size, clearance, chamfer)
        shapes = {"held": pack(held), "fixed": pack(fixed)}
        files = {"held": "generated", "fixed": "generated"}
        return {"kind": "mesh", "dimensions": files, "shapes": shapes, "symmetry": symmetry}
    return {"kind": design.shape, "dimensions": dimensions | {"chamfer": chamfer}}


def _solids(
    design: Design, size: float, clearance: float, chamfer: float
) -> tuple[Manifold, Manifold, int]:
    """Return the held part, the fixed one, and the number of headings at which they fit."""
    depth, count = _MM * design.depth, design.count
    if design.shape == "sleeve":
        return *_sleeve(size, clearance, chamfer, depth), 0
    if design.shape == "pins":
        pin = size / (2 * count - 1)
        places = [(x, 0.0) for x in np.linspace(pin - size, size - pin, count) / 2]
        sections = [CrossSection.circle(pin / 2, _ROUND).translate(place) for place in places]
        holes = [around(pin + clearance, COARSE).translate(place) for place in places]
        chamfer, count = min(chamfer, pin / 4), 2
    else:
        whole = [CrossSection.circle(size / 2, count)]
        sections = whole if design.shape == "polygon" else _points(size / 2, count)
        holes = [section.offset(clearance / 2, JoinType.Miter, 10) for section in sections]
    nose = sum(sections[1:], sections[0])
    half = np.maximum(abs(np.reshape(nose.bounds(), (2, 2))).max(axis=0), _LEAST_HANDLE)
    handle = CrossSection.square(2 * half, center=True).extrude(_STANDS_OUT - _NECK)
    held = nose.extrude(depth + 2 * _NECK) + handle.translate((0, 0, depth + _NECK))
    return held, block(holes, depth, chamfer), count


def _points(radius: float, count: int) -> list[CrossSection]:
    """Return a star as convex kites."""
    x, y = _WAIST * radius * np.cos(np.pi / count), _WAIST * radius * np.sin(np.pi / count)
    kite = CrossSection.hull_points([(-x / 4, 0), (x, -y), (radius, 0), (x, y)])
    return [kite.rotate(360 * number / count) for number in range(count)]


def _sleeve(
    size: float, clearance: float, chamfer: float, depth: float
) -> tuple[Manifold, Manifold]:
    """Return a capped sleeve, and a chamfered shaft on a plate."""
    outside = CrossSection.square([size + clearance + 2 * _WALL] * 2, center=True)
    bore = around(size + clearance, COARSE).extrude(depth + _NECK)
    rings = [(size / 2, -depth - FLOOR / 2), (size / 2, -chamfer), (size / 2 - chamfer, 0.0)]
    angles = 2 * np.pi * np.arange(_ROUND) / _ROUND
    shaft = Manifold.hull_points(
        [(r * np.cos(a), r * np.sin(a), z) for r, z in rings for a in angles]
    )
    plate = outside.offset(_WALL, JoinType.Miter).extrude(FLOOR).translate((0, 0, -depth - FLOOR))
    return outside.extrude(depth + _STANDS_OUT) - bore, shaft + plate

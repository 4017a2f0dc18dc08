"""All that a short task file leaves out. The figures follow the peg's, scaled to the parts."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from manifold3d import Manifold
from pydantic import PositiveFloat, ValidationError

from copilot_core.errors import UserError
from copilot_core.files.config import Config, ConfigT, Vector, explain
from copilot_core.task import Approach, Layout, PartsSpec
from copilot_core.task.cell_frame import CellFrame
from copilot_core.task.grasp import FINGER, PAD
from copilot_core.task.own_parts.dimensions import DIMENSIONS, Keyed, Meshes, Rectangular, Round
from copilot_core.task.own_parts.mating import mate
from copilot_core.task.own_parts.meshes import between, bounds, pack, unpack

_MARGIN = 0.003  # m between the pads and the mouth
_GRIPPED = 0.005  # m that must stand out of the fixture, or the part is let go and pushed home
_SUNK, _FLUSH_WITHIN = 0.0002, 0.0005  # m below the surface, and above it, that count as flush
_APART = 0.16  # m between the parts, unless they are large
_HAND = 0.07  # m around the held part that an open gripper needs
_MIDDLE = np.array([0.5, 0.0, 0.25])  # of the work, where that is not on the table
_AHEAD = 0.14  # m from there to the board
_FORWARD = np.array([0.16, 0.0, 0.17])  # m more that a wrist needs to point away from the base
_OVERHEAD = np.array([0.0, 0.0, 0.11])  # and to point up
_UPRIGHT = np.cos(np.radians(2))


class _Given(Config):
    """What the defaults hang on."""

    METRES = {"length": 1, "depth": 1, "height": 0.9}

    length: PositiveFloat | None = None
    depth: PositiveFloat | None = None
    height: PositiveFloat | None = None
    approach: Approach = (0.0, 0.0, -1.0)


class _Size(NamedTuple):
    width: float  # m between the fingers
    reach: float  # m from its axis to the fixture's edge
    mouth: float  # m from the board


def complete(data: dict[str, Any], path: Path) -> dict[str, Any]:
    """Return a task file's settings with the rest filled in, and its meshes in place of paths."""
    own = {}
    for name in ("parts", "layout", "grasp", "rules", "assistance"):
        own[name] = {} if data.get(name) is None else data[name]
        if not isinstance(own[name], dict):
            raise UserError(f"{path}: {name} must hold `key: value` lines, indented under it.")

    def read(kind: type[ConfigT], section: str, values: Any) -> ConfigT:
        try:
            return kind.model_validate(values)
        except ValidationError as error:
            raise UserError(f"{path}, {section}: {explain(error)}") from error

    def given(section: str, key: str) -> Any:
        values = {key: own[section][key]} if key in own[section] else {}
        return getattr(read(_Given, section, values), key)

    parts: dict[str, Any] = {"density": 2700, "friction": 0.3} | own["parts"]
    sizes = {key: given("parts", key) or 1 for key in ("length", "depth")}
    read(PartsSpec, "parts", sizes | parts)  # A slip here is named before any mesh is read.
    size = read(DIMENSIONS[parts["kind"]], "parts.dimensions", parts["dimensions"])
    parts["dimensions"] = size.model_dump(mode="json")
    if isinstance(size, Meshes) and "shapes" not in parts:
        if "length" in parts or "depth" in parts:
            raise UserError(f"{path}: the meshes give the length and the depth: take those out.")
        held, fixed, length, depth, symmetry = mate(size, path.parent)
        parts = {"symmetry": symmetry, "length": length, "depth": depth} | parts
        parts["shapes"] = {"held": pack(held), "fixed": pack(fixed)}
    spec = read(PartsSpec, "parts", {"symmetry": _symmetry(size)} | parts)
    length, depth = spec.length, spec.depth
    floor = depth + _beside_fingers(spec, size)  # up the seated part, to what the fingers meet
    if floor > length + _SUNK:
        raise UserError(
            f"{path}: the part would end below the fixture's surface, where nothing is left to "
            "grip or push: check parts.depth, or for meshes, `out` and which is the held one."
        )
    flush, lowest = length - floor < _GRIPPED, floor + PAD + _MARGIN
    usual = max(length - 0.009, min(lowest, length - 0.002), floor + PAD + 0.001)
    height = given("grasp", "height") or (length + PAD - min(length / 2, PAD) if flush else usual)
    measured = _measure(spec, size, height)
    derived: dict[str, dict[str, Any]] = {
        "layout": _layout(spec, measured, given("layout", "approach")),
        "grasp": {"height": round(height, 6), "force": 40, "width": round(measured.width, 6)},
        "rules": {
            "time_limit": 20,
            "seated_within": _FLUSH_WITHIN if flush else min(0.0025, depth / 4),
            "force_limit": 40,
            "force_seconds": 0.1,
        },
        "assistance": {
            "radius": 0.02,
            "height": 0.012,
            "contact_force": 1.5,
            "lateral": 0.01,
            "lift": 0.02,
            "tilt": 0.1,
            "twist": 0.1 if spec.symmetry else 0.0,
            "lowest_grasp": round(min(max(height - 0.005, lowest), height), 6),
            "smoothing": 0.3,
        },
    }
    sections = {name: values | own[name] for name, values in derived.items()}
    sections["parts"] = spec.model_dump()
    if "tool" not in own["layout"]:  # The tool starts over the part, wherever that was put.
        layout = read(Layout, "layout", sections["layout"])
        x, y = np.add(0.8 * np.array(layout.held), 0.2 * np.array(layout.fixed)).round(4).tolist()
        sections["layout"]["tool"] = (x, y, layout.tool[2])
    name = data.get("name", path.stem)
    about = {"name": name, "sentence": f"Pick up the {name} and insert it."}
    about["operators"] = "press" if flush else "peg"
    return about | data | sections


def _symmetry(size: Config) -> int:
    if isinstance(size, Rectangular):
        return 4 if max(size.size) < min(size.hole_size) else 2
    return int(isinstance(size, Keyed))


def _beside_fingers(parts: PartsSpec, size: Config) -> float:
    """Return how far above its mouth the fixture reaches under the fingers: less for a shaft."""
    if not parts.shapes:
        return 0.0
    width = _measure(parts, size, parts.length - PAD).width
    finger = Manifold.cube((2 * PAD, FINGER, 2)).translate((-PAD, width / 2, -1))
    under = unpack(parts.shapes.fixed) ^ (finger + finger.mirror((0, 1, 0)))
    return -parts.depth if under.is_empty() else min(max(bounds(under)[1, 2], -parts.depth), 0.0)


def _measure(parts: PartsSpec, size: Config, height: float) -> _Size:
    if isinstance(size, Round):
        return _Size(size.diameter, size.hole_diameter, parts.depth)
    if isinstance(size, Rectangular):
        return _Size(size.size[1], max(size.hole_size), parts.depth)
    assert parts.shapes
    gripped = between(unpack(parts.shapes.held), height - PAD, height + PAD)
    width = 0.0 if gripped.is_empty() else float(np.ptp(bounds(gripped)[:, 1]))
    box = bounds(unpack(parts.shapes.fixed))
    return _Size(width, float(abs(box[:, :2]).max()), float(-box[0, 2]))


def _layout(parts: PartsSpec, size: _Size, approach: Vector) -> dict[str, Any]:
    """Lay the parts side by side: on the table, or level with each other on a board."""
    towards = np.array(approach) / np.linalg.norm(approach)
    on_table = bool(-towards[2] > _UPRIGHT)
    middle, origin, along = np.array([0.5, -0.01]), np.zeros(3), np.array([0.0, 1.0])
    if not on_table:
        middle, origin = np.zeros(2), _MIDDLE + _AHEAD * towards
        origin += max(towards[0], 0) * _FORWARD + max(towards[2], 0) * _OVERHEAD
        up = CellFrame(-towards).up
        if np.hypot(*up[:2]) > 0.1:
            along = np.array([-up[1], up[0]]) / np.hypot(*up[:2])
    half = along * max(_APART, size.reach + _HAND) / 2
    return {
        "origin": origin.round(4).tolist(),
        "fixed": (middle + half).round(4).tolist(),
        "held": (middle - half).round(4).tolist(),
        "tool": [0, 0, round(max(parts.length, size.mouth) + 0.08, 4)],
        "heading": 1.571 if towards[2] > 0.7 else 0.0,  # Arms reach overhead with the hand across.
        "holder": not on_table or parts.kind == "mesh",
        "position_spread": 0.02,
        "angle_spread": 0.035,
        "heading_spread": 0.01,
        "perception_bias": 0.002,
    }

"""Pieces that several kinds of part are built from."""

from typing import Any

import mujoco
import numpy as np

BRASS, STEEL = [0.85, 0.62, 0.2, 1], [0.55, 0.6, 0.66, 1]
HIDDEN = 3  # the group of geoms that collide but are not drawn
_WEDGES = 12


def about_z(angle: float) -> list[float]:
    """Return a turn about z, in MuJoCo's order."""
    return [np.cos(angle / 2), 0, 0, np.sin(angle / 2)]


def add_upright(
    body: mujoco.MjsBody, shape: str, radius: float, bottom: float, top: float, **geom: Any
) -> None:
    """Add a cylinder, or a capsule whose straight part has that extent, on the body's axis."""
    body.add_geom(
        type=getattr(mujoco.mjtGeom, f"mjGEOM_{shape.upper()}"),
        size=[radius, (top - bottom) / 2, 0],
        pos=[0, 0, (top + bottom) / 2],
        **geom,
    )


def add_ring(
    spec: mujoco.MjSpec,
    body: mujoco.MjsBody,
    profile: list[tuple[float, float]],
    wedges: int = _WEDGES,
    **geom: Any,
) -> None:
    """Add a ring with a convex (radius, z) profile, as wedges: MuJoCo collides convex shapes.

    A wedge's flat inner face touches the true circle, so a clearance is the true one.
    """
    half, name = np.pi / wedges, f"wedge{len(spec.meshes)}"
    corners = [(r, side * r * np.tan(half), z) for r, z in profile for side in (-1, 1)]
    spec.add_mesh(name=name, uservert=np.ravel(corners))
    for angle in np.pi / 2 + 2 * half * np.arange(wedges):
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=name, quat=about_z(angle), **geom)


def use_midphase(spec: mujoco.MjSpec) -> None:
    """Search a tree for close pairs of geoms. It pays only where two bodies both have many."""
    spec.option.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_MIDPHASE)

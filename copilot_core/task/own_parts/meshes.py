"""Mesh files read as solids, and solids packed as text so that a task can carry them."""

import atexit
import base64
import zlib
from functools import lru_cache
from io import BytesIO
from pathlib import Path

import numpy as np
from manifold3d import Manifold, ManifoldError, Mesh64, OpType

from copilot_core.arrays import Array
from copilot_core.errors import UserError, first_line
from copilot_core.files.inputs import refuse_lfs_pointer
from copilot_core.task.own_parts.dimensions import METRES_IN
from copilot_core.task.own_parts.repair import open_edges, patched, thinned

MOST_TRIANGLES, MOST_BYTES = 500_000, 200_000_000
_SIZES = (0.004, 1.0)  # m, the least and the most for a part's longest side
_COARSER = "export it more coarsely, or cut away what takes no part in the insertion."
_REPAIR = "export it from CAD as a solid, or repair it in MeshLab or a slicer."


def read_solid(path: Path, units: str) -> Manifold:
    """Return the solid in an STL or OBJ file, in metres."""
    import trimesh  # Slow to import, and only tasks with meshes need it.

    kind = path.suffix.lower()[1:]
    if kind not in ("stl", "obj"):
        raise UserError(f"{path} is neither STL nor OBJ: export it as one of those.")
    refuse_lfs_pointer(path)
    try:
        if path.stat().st_size > MOST_BYTES:
            raise UserError(f"{path} is larger than {MOST_BYTES // 10**6} MB: {_COARSER}")
        file = BytesIO(path.read_bytes())
    except OSError as error:
        raise UserError(
            f"cannot read {path} ({error.strerror}): give its path from the task's folder."
        ) from error
    try:
        loaded = trimesh.load_mesh(file, kind, skip_materials=True, process=False)
        mesh = trimesh.Trimesh(loaded.vertices, loaded.faces)  # This joins corners that meet.
    except Exception as error:  # trimesh's errors share no narrower base.
        raise UserError(
            f"{path} cannot be parsed ({first_line(error)}): export it again."
        ) from error
    if len(mesh.faces) == 0:
        raise UserError(f"{path} holds no triangles, or is cut short: export it again.")
    if len(mesh.faces) > MOST_TRIANGLES:
        raise UserError(
            f"{path} has {len(mesh.faces):,} triangles, over the {MOST_TRIANGLES:,} allowed: "
            + _COARSER
        )
    _require_size(path, float(mesh.extents.max()), units)
    faces = mesh.faces[(mesh.faces != np.roll(mesh.faces, 1, axis=1)).all(axis=1)]
    vertices = mesh.vertices
    if len(rim := open_edges(faces)):
        if not (whole := patched(vertices, faces, rim)):
            raise UserError(f"{path} is not watertight, with {len(rim)} open edges: {_REPAIR}")
        vertices, faces = whole
    centred = trimesh.Trimesh(vertices - vertices.mean(axis=0), faces, process=False)
    faces = faces[:, ::-1] if centred.volume < 0 else faces
    try:
        shells = _solid(vertices * METRES_IN[units], faces).decompose()
    except ManifoldError:
        shells = []
    if not (bodies := [shell for shell in shells if shell.volume() > 0]):  # Cavities are filled.
        raise UserError(f"{path} encloses no volume, or has faces turned inside out: {_REPAIR}")
    return thinned(Manifold.batch_boolean(bodies, OpType.Add))


def _require_size(path: Path, longest: float, units: str) -> None:
    metres = longest * METRES_IN[units]
    if _SIZES[0] <= metres <= _SIZES[1]:
        return
    for other, word in (("mm", "millimetres"), ("m", "metres")):
        if _SIZES[0] <= longest * METRES_IN[other] <= _SIZES[1]:
            raise UserError(
                f"{path} would be {metres:.3g} m long, so the mesh is probably in {word}: write "
                f"`units: {other}` under parts.dimensions."
            )
    raise UserError(
        f"{path} would be {metres:.3g} m long: give its units, and keep each part between "
        f"{1000 * _SIZES[0]:g} mm and {_SIZES[1]:g} m."
    )


def _solid(vertices: Array, faces: Array) -> Manifold:
    return Manifold(Mesh64(np.array(vertices, float), np.array(faces, np.uint64, order="C")))


def arrays_of(solid: Manifold) -> tuple[Array, Array]:
    """Return a solid's (n, 3) corners, and its (m, 3) triangles of their indices."""
    mesh = solid.to_mesh64()
    return np.array(mesh.vert_properties)[:, :3], np.array(mesh.tri_verts, int)


def bounds(solid: Manifold) -> Array:
    """Return the low and the high corner of the box around a solid: (2, 3)."""
    return np.reshape(solid.bounding_box(), (2, 3))


def between(solid: Manifold, low: float, high: float) -> Manifold:
    """Return what lies between two heights."""
    return solid.trim_by_plane((0, 0, 1), low).trim_by_plane((0, 0, -1), -high)


def pack(solid: Manifold) -> str:
    """Return a solid as text: the count of its corners, those in nanometres, and its triangles."""
    vertices, faces = arrays_of(solid)
    numbers = np.concatenate([[len(vertices)], np.rint(1e9 * vertices).ravel(), faces.ravel()])
    return base64.b64encode(zlib.compress(numbers.astype("<i4").tobytes())).decode()


@lru_cache(maxsize=8)
def unpack(text: str) -> Manifold:
    """Undo `pack`."""
    try:
        raw = zlib.decompressobj().decompress(base64.b64decode(text), MOST_BYTES)
        numbers = np.frombuffer(raw, "<i4")
        vertices, faces = np.split(numbers[1:].reshape(-1, 3), [numbers[0]])
        solid = _solid(vertices / 1e9, faces)
    except (ValueError, IndexError, zlib.error, ManifoldError):
        solid = Manifold()
    if solid.is_empty():
        raise UserError("the task's parts.shapes are damaged: use the task's own YAML file.")
    return solid


atexit.register(unpack.cache_clear)  # manifold3d complains of solids that outlive Python.

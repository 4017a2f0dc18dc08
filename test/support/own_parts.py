"""Task files and meshes, as a lab would write and export them. Meshes are in millimetres."""

import json

from manifold3d import Manifold

from copilot_core.task.own_parts.meshes import arrays_of

PLUG = {"size": [0.014, 0.008], "hole_size": [0.0142, 0.0082], "chamfer": 0.001}
PIN = {"diameter": 0.012, "hole_diameter": 0.0121, "chamfer": 0.001}
KEYED = PIN | {"key": [0.004, 0.0015], "keyway": [0.0042, 0.0017]}


def write_task(folder, kind="rectangular", dimensions=PLUG, parts=(), **sections):
    sizes = {} if kind == "mesh" else {"length": 0.04, "depth": 0.015}
    parts = {"kind": kind, "dimensions": dimensions, **sizes, **dict(parts)}
    (folder / "mine.yaml").write_text(json.dumps({"parts": parts, **sections}))
    return folder / "mine.yaml"


def box(x, y, low, high):
    return Manifold.cube((x, y, high - low)).translate((-x / 2, -y / 2, low))


def write_obj(path, solid, faces=slice(None)):
    vertices, triangles = arrays_of(solid)
    lines = [f"v {x} {y} {z}" for x, y, z in vertices]
    lines += [f"f {a} {b} {c}" for a, b, c in triangles[faces] + 1]
    path.write_text("\n".join(lines))


BAR, BLOCK = box(10, 6, -12, 25), box(40, 40, -16, 0)
SOCKET = BLOCK - box(10.2, 6.2, -12, 1)


def write_meshes(folder, held=BAR, fixed=SOCKET, **dimensions):
    write_obj(folder / "held.obj", held)
    write_obj(folder / "fixed.obj", fixed)
    files = {"held": "held.obj", "fixed": "fixed.obj", "units": "mm"}
    return write_task(folder, "mesh", files | dimensions)

"""Parts as CAD exports them, from the file to the proof that they can be assembled."""

import pytest
import trimesh
from manifold3d import Manifold

from copilot_core.robot import load_robot
from copilot_core.task.own_parts.meshes import arrays_of
from copilot_core.task_file import load_task
from sim_training.checking.check import check
from sim_training.rig import Setup

from support.own_parts import BAR, BLOCK, SOCKET, box, write_meshes, write_obj, write_task


def rod(diameter, low, high, x=0.0):
    return Manifold.cylinder(high - low, diameter / 2, quality=48).translate((x, 0, low))


def two_pins(folder):
    plug = box(35, 14, 0.2, 25) + rod(4, -12, 1, -9) + rod(4, -12, 1, 9)
    return write_meshes(folder, plug, BLOCK - rod(4.6, -14, 1, -9) - rod(4.6, -14, 1, 9))


def dense(folder):
    path = write_meshes(folder, held=rod(10, -12, 25), fixed=BLOCK - rod(10.3, -12, 1))
    trimesh.Trimesh(*arrays_of(rod(10, -12, 25).refine(15))).export(folder / "held.stl")
    path.write_text(path.read_text().replace("held.obj", "held.stl"))
    return path


def torn(folder):
    path = write_meshes(folder)
    write_obj(folder / "held.obj", BAR.refine(4), slice(2, None))
    return path


def bearing(folder):
    sizes = {"diameter": 0.02, "hole_diameter": 0.02004, "chamfer": 0.0005}
    return write_task(folder, "round", sizes, {"length": 0.007, "depth": 0.007, "press_fit": 5})


def sleeve(folder):
    return write_meshes(
        folder, rod(16, 0, 25) - rod(8.3, -1, 26), rod(8, -1, 25) + box(40, 40, -4, 0)
    )


CASES = {
    "two pins in blind holes": (two_pins, 12),
    "a loose fit": (lambda f: write_meshes(f, BAR, BLOCK - box(16, 12, -12, 1)), 12),
    "43,000 triangles": (dense, 12),
    "a few open edges": (torn, 12),
    "a trace of overlap": (lambda f: write_meshes(f, BAR.translate((0, 0, -0.02)), SOCKET), 12),
    "a bearing that ends flush": (bearing, 7),
    "a sleeve that ends level with its shaft": (sleeve, 25),
}


@pytest.mark.parametrize("case", CASES)
def test_it_is_taken_and_can_be_done(tmp_path, case):
    write, depth = CASES[case]
    task = load_task(write(tmp_path))
    assert 1000 * task.parts.depth == pytest.approx(depth, abs=0.02)
    findings = check(Setup(task, load_robot("gripper")))
    assert {finding.level for finding in findings} == {"ok"}, findings

"""Short task files, their meshes, and the cell's frame."""

import numpy as np
import pytest
from manifold3d import Manifold
from scipy.spatial.transform import Rotation

from copilot_core.errors import UserError
from copilot_core.geometry import Pose
from copilot_core.robot import load_robot
from copilot_core.robot.kinematics import Chain
from copilot_core.task import Task
from copilot_core.task.cell_frame import CellFrame
from copilot_core.task.own_parts.meshes import bounds, unpack
from copilot_core.task_file import load_task

from support.own_parts import (
    BAR,
    BLOCK,
    KEYED,
    PIN,
    PLUG,
    SOCKET,
    box,
    write_meshes,
    write_obj,
    write_task,
)

SQUARE = PLUG | {"size": [0.008, 0.008], "hole_size": [0.0082, 0.0082]}


@pytest.mark.parametrize(
    ("kind", "dimensions", "symmetry"),
    [("round", PIN, 0), ("keyed", KEYED, 1), ("rectangular", PLUG, 2), ("rectangular", SQUARE, 4)],
)
def test_what_a_file_leaves_out_is_derived(tmp_path, kind, dimensions, symmetry):
    task = load_task(write_task(tmp_path, kind, dimensions, rules={"time_limit": 33}))
    assert (task.name, task.parts.symmetry) == ("mine", symmetry)
    assert (task.assistance.twist > 0) == (symmetry > 0)
    assert (task.rules.time_limit, task.rules.force_limit) == (33, 40)
    assert task.parts.depth < task.assistance.lowest_grasp <= task.grasp.height < task.parts.length


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"dimensions": PLUG | {"hole_size": [0.0142, 0.008]}}, "do not fit.*8 mm"),
        ({"dimensions": PLUG | {"size": [14, 8]}}, "looks like millimetres"),
        ({"parts": {"length": 40}}, "looks like millimetres"),
        ({"parts": {"depth": 0.05}}, "nothing is left to grip"),
        ({"kind": "rectangle"}, "rectangular"),
        ({"layout": {"approach": "sideways"}}, r"\+x"),
        ({"layout": {"approach": [0, 0, 0]}}, "points nowhere"),
        ({"layout": {"aproach": "+x"}}, "approach"),
        ({"grasp": 3}, "key: value"),
    ],
)
def test_a_bad_file_is_refused_with_the_cure(tmp_path, changes, words):
    with pytest.raises(UserError, match=words):
        load_task(write_task(tmp_path, **changes))


def test_meshes_give_the_same_task_however_they_lay_in_cad(tmp_path):
    def lay(solid):  # The way out becomes -x, and the bar's thin side z.
        return solid.rotate((0, 0, 90)).rotate((0, -90, 0)).translate((70, -20, 5))

    apart = lay(BAR).translate((-50, 0, 0))
    task = load_task(write_meshes(tmp_path, apart, lay(SOCKET), out="-x", shift=[50, 0, 0]))
    parts = task.parts
    assert (parts.length, parts.depth, parts.symmetry) == (0.037, 0.012, 2)
    held, fixed = (1000 * bounds(unpack(text)) for _, text in parts.shapes)
    np.testing.assert_allclose(held, [[-5, -3, 0], [5, 3, 37]], atol=1e-4)
    np.testing.assert_allclose(fixed, [[-20, -20, -16], [20, 20, 0]], atol=1e-4)


@pytest.mark.parametrize(("sides", "symmetry"), [(3, 3), (6, 6), (64, 0)])
def test_a_mesh_s_symmetry_is_the_headings_at_which_it_fits(tmp_path, sides, symmetry):
    pin, hole = (Manifold.cylinder(37, r, r, sides).translate((0, 0, -12)) for r in (5, 5.1))
    assert load_task(write_meshes(tmp_path, pin, BLOCK - hole)).parts.symmetry == symmetry


def test_a_task_needs_its_mesh_files_only_once(tmp_path):
    path = write_meshes(tmp_path)
    task = load_task(path)
    for mesh in tmp_path.glob("*.obj"):
        mesh.unlink()
    path.write_text(task.model_dump_json())
    assert load_task(path) == task == Task.model_validate_json(path.read_text())


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda f: write_meshes(f, units="m"), "in millimetres: write `units: mm`"),
        (lambda f: write_obj(f / "held.obj", BAR.scale(0.001)), "in metres"),
        (lambda f: write_obj(f / "held.obj", BAR, slice(6, None)), "not watertight, with"),
        (lambda f: (f / "held.obj").write_text("nonsense"), "no triangles"),
        (lambda f: (f / "held.obj").unlink(), "cannot read"),
        (lambda f: write_meshes(f, BAR.translate((0, 0, 20))), "is not inside"),
        (lambda f: write_meshes(f, box(10, 6, -12, -1)), "nothing is left to grip"),
    ],
)
def test_a_bad_mesh_is_refused_with_the_cure(tmp_path, spoil, words):
    path = write_meshes(tmp_path)
    spoil(tmp_path)
    with pytest.raises(UserError, match=words):
        load_task(path)


@pytest.mark.parametrize("out", [(0, -1, 0), (0, 0, -1), (0.1, 0, -1), (1, 2, 3)])
def test_an_arm_stands_in_the_cell_where_it_stands_in_the_room(out):
    frame, robot = CellFrame(out, (0.5, 0.1, 0.2)), load_robot("fr3")
    origin = frame.to_base(Pose(np.zeros((1, 3)), np.array([[0.0, 0, 0, 1]])))
    turn = Rotation.from_quat(origin.orientation[0])
    np.testing.assert_allclose(turn.apply([0, 0, 1]), out / np.linalg.norm(out), atol=1e-12)
    np.testing.assert_allclose(turn.apply(frame.up), [0, 0, 1], atol=1e-12)
    chains = [Chain(each.arm(robot), 0.12) for each in (CellFrame(), frame)]
    room, cell = (chain.forward(chain.posture[None]).position for chain in chains)
    np.testing.assert_allclose(turn.apply(cell) + origin.position, room, atol=1e-12)

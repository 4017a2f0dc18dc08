import numpy as np
import pytest

from copilot_core.cameras import parse_cameras, require_simulator
from copilot_core.errors import UserError
from copilot_core.geometry import Pose, relative, rotate
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.world.realtime import RealTimeCell
from sim_training.world.views import Views

from support.opengl import need_opengl


@pytest.fixture(scope="module", params=["gripper", "fr3"])
def shown(request):
    need_opengl()
    task, robot = load_task("peg"), load_robot(request.param)
    cell = RealTimeCell(task, robot, 1, lambda: 0.0).cell
    with Views(task, robot) as views:
        views.show(cell.physics.batch.qpos[0], cell.truth.fixed)
        yield views, cell.truth


def points(views, name):
    """Return a shot, and where in the base frame its depth puts each pixel."""
    shot = views.shoot(name)
    rows, columns = np.indices(shot.depth.shape)
    rays = np.stack([columns, rows, np.ones_like(rows)], -1) @ np.linalg.inv(views.matrix(name)).T
    local = rays * shot.depth[..., None] / 1000
    return shot, shot.pose.position + rotate(shot.pose.orientation, local)


@pytest.mark.parametrize("name", ["wrist", "scene"])
def test_colour_depth_intrinsics_and_pose_agree_with_the_physics(shown, name):
    views, truth = shown
    shot, cloud = points(views, name)
    red, _, blue = np.moveaxis(shot.color.astype(int), 2, 0)
    brass, table = cloud[red > 2 * blue], cloud[(blue > 1.4 * red) & (shot.depth > 0)]
    assert len(brass) > 20 and len(table) > 10_000
    assert abs(table[:, 2]).max() < 0.001
    assert np.linalg.norm((brass - truth.held.position)[:, :2], axis=1).max() < 0.005
    assert brass[:, 2].max() == pytest.approx(0.05, abs=0.001)


def test_the_wrist_camera_rides_on_the_tool_and_looks_past_the_fingertips(shown):
    views, truth = shown
    camera = views.pose("wrist")
    assert relative(truth.tool, camera).position[0] == pytest.approx([-0.075, 0, -0.055], abs=1e-6)
    x, y, z = relative(camera, Pose(*truth.tool)).position[0]
    assert z > 0 and abs(x) < 1e-6 and y < 0


def test_without_opengl_one_line_gives_the_cure(monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "disable")
    with pytest.raises(UserError, match=r"^simulated cameras need OpenGL .*install libegl1.*\.$"):
        Views(load_task("peg"), load_robot("gripper"))


def test_a_real_robot_has_no_simulated_camera():
    require_simulator(parse_cameras("wrist=/wrist/image"), "franky")
    with pytest.raises(UserError, match="scene=/image/topic"):
        require_simulator(parse_cameras("wrist=/wrist/image,scene"), "franky")

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from copilot_core.cameras import parse_cameras
from copilot_core.geometry import Pose, compose, displacement
from copilot_core.perception.marker_sheet import Page, draw_page
from copilot_core.perception.markers import Detector, Intrinsics, locate, part_board
from copilot_core.perception.parts_file import PartsFile
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_nodes.part_poses.locator import Locator, camera_frame
from copilot_nodes.part_poses.marker_camera import MarkerCamera
from sim_training.world.marker_boards import MARKER_SIZE, MarkerBoards
from sim_training.world.realtime import RealTimeCell
from sim_training.world.views import Views

from support.clock import Clock
from support.opengl import need_opengl

TASK, ROBOT = load_task("peg"), load_robot("gripper")
PARTS = PartsFile(
    fixed={"markers": {"ids": [0, 1, 2, 3]}, "offset": {"position": [0, 0, 0.029]}},
    held={"markers": {"ids": [4, 5, 6, 7]}},
)
BOARDS = {part: part_board(marker_board) for part, marker_board in PARTS.boards.items()}


@pytest.fixture(scope="module")
def scenes():
    """Both cameras' shots of random scenes, with their lenses and the truth."""
    need_opengl()
    world, boards, taken = RealTimeCell(TASK, ROBOT, 0, lambda: 0.0), MarkerBoards(PARTS), []
    with Views(TASK, ROBOT, MARKER_SIZE, boards.sheets) as views:
        for _ in range(10):
            world.reset()
            boards.show(views, world.cell.physics.batch.qpos[0], world.cell.truth.fixed)
            for name in ("scene", "wrist"):
                lens = Intrinsics(views.matrix(name), np.zeros(5), MARKER_SIZE)
                taken.append((views.shoot(name, depth=False), lens, world.cell.truth))
    return taken


def error(true, found):
    """Return millimetres and degrees."""
    return np.linalg.norm(displacement(true, found).reshape(2, 3), axis=1) * [1000, 180 / np.pi]


def errors(scenes, camera):
    found, detector = [], Detector()
    for shot, lens, truth in scenes:
        color, lens = camera(shot.color, lens)
        corners = detector.corners(color, lens)
        for part, board in BOARDS.items():
            if fix := locate(board, corners, lens):
                pose = compose(compose(shot.pose, fix.pose), PARTS.sources[part].offset.pose)
                found.append(error(getattr(truth, part), pose))
    return np.array(found)


def test_poses_from_noisy_pictures_are_within_2_mm_and_2_degrees(scenes):
    noise = np.random.default_rng(0).normal(0, 3, (*MARKER_SIZE[::-1], 3))

    def cheap(color, lens):
        return np.clip(cv2.GaussianBlur(color, (3, 3), 0.7) + noise, 0, 255).astype(np.uint8), lens

    overhead, wrist = errors(scenes[::2], cheap), errors(scenes[1::2], cheap)
    assert len(overhead) >= 18 and len(wrist) >= 10
    assert overhead.max() < 2 and wrist.max() < 2


@pytest.mark.parametrize("distortion", [[-0.3, 0.1, 0.002, -0.001, 0], [0.1, 0.0, 0.0, 0.0]])
def test_a_lens_distortion_is_undone(scenes, distortion):
    shots, (_, straight, _) = scenes[:6:2], scenes[0]
    bent = straight._replace(distortion=np.array(distortion), fisheye=len(distortion) == 4)
    grid = np.indices(MARKER_SIZE, float).T
    source = bent.straighten(grid.reshape(-1, 2)).reshape(grid.shape).astype(np.float32)

    def through(lens):
        return lambda color, _: (cv2.remap(color, source, None, cv2.INTER_LINEAR), lens)

    known, ignored = errors(shots, through(bent)), errors(shots, through(straight))
    assert len(known) >= 5 and known.max() < 2 < ignored.max()


def test_a_marker_that_is_out_of_place_is_left_out_and_one_alone_is_not_enough(scenes):
    seen = ((Detector().corners(shot.color, lens), lens) for shot, lens, _ in scenes[::2])
    corners, lens = next((c, lens) for c, lens in seen if {4, 5, 6, 7} <= set(c))
    whole = locate(BOARDS["held"], corners, lens)
    moved = locate(BOARDS["held"], corners | {5: corners[5] + [9, 0]}, lens)
    assert len(moved.points) == 12 and error(whole.pose, moved.pose).max() < 1
    assert locate(BOARDS["held"], {4: corners[4]}, lens) is None


def test_the_printed_board_has_the_size_and_the_axes_that_the_detector_expects():
    board = BOARDS["fixed"]
    page = draw_page(Page(board, "title", ["line"], cross=True), "a4").convert("RGB").reduce(5)
    lens = Intrinsics(
        np.array([[4e3, 0, 419.5], [0, 4e3, 593.5], [0, 0, 1]]), np.zeros(0), (840, 1188)
    )
    fix = locate(board, Detector().corners(np.asarray(page), lens), lens)
    # At four pixels to the millimetre, that lens is one metre above the page's centre.
    above = Pose(np.array([[0.0, 0, 1]]), np.array([[1.0, 0, 0, 0]]))
    assert len(fix.points) == 16 and error(above, fix.pose).max() < 0.5


def test_a_camera_that_loses_the_markers_or_stops_leaves_the_part_unknown(scenes):
    (shot, lens, truth), clock, worker = scenes[0], Clock(), ThreadPoolExecutor(1)
    locator = Locator(PARTS, TASK, ROBOT, clock, lambda: clock.stamp)
    locator.frames.add("base", camera_frame("top"), shot.pose)
    watcher = MarkerCamera(parse_cameras("top=/top/image")[0], BOARDS, locator, worker)
    info = {"d": [], "distortion_model": "", "width": 640, "height": 480}

    def after(seconds, color):
        clock.now += seconds
        if color is not None:
            header = SimpleNamespace(stamp=SimpleNamespace(sec=0, nanosec=0), frame_id="")
            shape = {"height": 480, "width": 640, "step": 1920, "encoding": "rgb8"}
            watcher.on_image(SimpleNamespace(header=header, data=color.tobytes(), **shape))
        watcher.look()
        worker.submit(int).result()
        watcher.collect()
        return locator.lying("fixed") or locator.report()[1]

    assert "/top/camera_info is silent" in after(0, shot.color)
    watcher.on_info(SimpleNamespace(k=np.zeros(9), **info))
    assert "calibrate the lens" in after(0, shot.color)
    watcher.on_info(SimpleNamespace(k=lens.matrix, **info))
    assert error(truth.fixed, after(0, shot.color)).max() < 2
    assert error(truth.fixed, after(1.5, 0 * shot.color)).max() < 2
    assert "sees under two of its markers" in after(1, 0 * shot.color)
    assert "/top/image is silent" in [after(0.2, None) for _ in range(6)][-1]

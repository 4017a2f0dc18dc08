import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from copilot_core.inbox import Sample, sample_pose
from copilot_core.perception.parts_file import PartsFile
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_nodes.part_poses.locator import Locator

from support.clock import Clock

TASK, ROBOT = load_task("peg"), load_robot("gripper")
HOLDER, MOUTH = np.array([0.5, -0.1, 0.0]), np.array([0.5, 0.1, 0.029])
GRASP = np.array([0, 0, 0.041])
SEAT = MOUTH + GRASP - [0, 0, 0.025]
TAUGHT = {"fixed": {"taught": {"position": MOUTH}}, "held": {"taught": {"position": HOLDER}}}
TOPICS = {"fixed": {"topic": "/hole", "timeout": 1}, "held": {"topic": "/peg", "timeout": 1}}
TICK = 0.02


def matrix(values):
    whole = np.eye(4)
    whole[:3, :3], whole[:3, 3] = Rotation.from_quat(values[3:]).as_matrix(), values[:3]
    return whole


def somewhere(seed):
    return [*np.random.default_rng(seed).normal(0, 0.3, 3), *Rotation.random(None, seed).as_quat()]


def place(values):
    return {"position": values[:3], "orientation": values[3:]}


class Cell:
    """A scripted gripper that points down, and a locator that watches it."""

    def __init__(self, **entries):
        clock = self.clock = Clock()
        self.locator = Locator(PartsFile(**entries), TASK, ROBOT, clock, lambda: clock.stamp)
        self.tool, self.opening, self.estimates = np.array([0.5, -0.1, 0.2]), 1.0, {}
        self.tick()

    def tick(self):
        self.clock.now += TICK
        for part, position in self.estimates.items():
            self.tell(part, [*position, 0, 0, 0, 1])
        self.locator.on_gripper(Sample([self.opening]))
        pose = self.locator.on_tool(Sample([*self.tool, 1, 0, 0, 0], self.clock.stamp, 0, "base"))
        self.held = pose and pose.position[0]

    def tell(self, part, values, frame="base", age=0.0):
        self.locator.on_estimate(
            part, Sample(values, self.clock.stamp - round(age * 1e9), 0, frame)
        )

    def go(self, to=None, opening=None, seconds=0.6):
        steps = round(seconds / TICK)
        path = np.linspace(self.tool, self.tool if to is None else to, steps + 1)
        widths = np.linspace(self.opening, self.opening if opening is None else opening, steps + 1)
        for step in range(1, steps + 1):
            self.tool, self.opening = path[step], widths[step]
            self.tick()
        return self

    def pick(self, off=(0, 0, 0), width=0.1):
        return self.go(HOLDER + GRASP + off).go(opening=width).go(seconds=0.2)

    def assemble(self, off):
        above = np.array([0, 0, 0.08])
        self.pick().go(SEAT + off + above).go(SEAT + off).go(opening=1.0).go(SEAT + above)

    def fixed(self):
        return matrix(np.hstack(self.locator.lying("fixed"))[0])

    @property
    def says(self):
        return self.locator.report()[1]


def test_the_gripper_carries_the_part_centred_between_its_fingers():
    cell = Cell(**TAUGHT).pick(off=[0.003, 0.004, 0.002])
    assert cell.go(SEAT).held == pytest.approx(SEAT - GRASP - [0.003, 0, 0.002])
    assert cell.locator.report()[0] and "in the gripper" in cell.says


def test_a_part_stays_where_it_is_let_go_until_the_hand_leaves():
    cell = Cell(**TAUGHT).pick().go(SEAT).go(opening=1.0).go(SEAT + GRASP / 4)
    assert cell.held == pytest.approx(SEAT - GRASP)
    cell.go(opening=0.1).go(seconds=0.2).go(SEAT)  # a new grip, higher up
    assert cell.held == pytest.approx(SEAT - 1.25 * GRASP)
    assert cell.go(opening=1.0).go(SEAT + 2 * GRASP).held == pytest.approx(HOLDER)


def test_fingers_that_close_on_nothing_or_lose_the_part_carry_nothing():
    assert Cell(**TAUGHT).pick(width=0.0).go(SEAT).held == pytest.approx(HOLDER)
    assert Cell(**TAUGHT).pick().go(SEAT).go(opening=0, seconds=0.04).held == pytest.approx(HOLDER)


def test_a_gripper_that_only_echoes_its_command_carries_too():
    cell = Cell(**TAUGHT, fingers={"empty_below": 0}).pick(width=0.0)
    assert cell.go(SEAT).held == pytest.approx(SEAT - GRASP)


def test_fingers_held_half_open_on_purpose_are_no_grasp():
    cell = Cell(**TAUGHT)
    cell.locator.on_gripper_command(Sample([0.6]))
    assert cell.pick(width=0.6).go(SEAT).held == pytest.approx(HOLDER)


def test_a_part_picked_from_elsewhere_has_no_pose():
    cell = Cell(**TAUGHT).pick(off=[0.04, 0, 0]).go(SEAT)
    assert cell.held is None and "not known to lie there" in cell.says


def test_a_new_simulated_scene_ends_the_grasp():
    cell = Cell(**TAUGHT).pick().go(SEAT)
    cell.tool = np.array([0.5, -0.06, 0.13])
    cell.tick()
    assert cell.go(opening=1.0, seconds=TICK).held == pytest.approx(HOLDER)


@pytest.mark.parametrize(
    ("shifts", "moved"), [([1, 9, 0, 1], 0), ([9, -9], 0), ([0, 5, 5], 5), ([20, 20, 20], 20)]
)
def test_two_seatings_that_agree_move_a_taught_fixture(shifts, moved):
    cell = Cell(**TAUGHT)
    for shift in shifts:
        cell.assemble([shift / 1000, 0, 0])
    well, sentence, values = cell.locator.report()
    assert well and values["seatings"] == str(len(shifts))
    shift = cell.locator.lying("fixed").position[0] - MOUTH
    assert shift == pytest.approx([moved / 1000, 0, 0])
    assert (f"moved by {moved}.0 mm" in sentence) == bool(moved)


def test_a_part_that_is_put_down_beside_the_fixture_moves_nothing():
    cell = Cell(**TAUGHT)
    for _ in range(3):
        cell.assemble([0.03, 0, -0.004])
    assert cell.locator.lying("fixed").position[0] == pytest.approx(MOUTH)


def test_a_stale_source_goes_silent_and_comes_back():
    cell = Cell(**TOPICS)
    assert cell.held is None and "/hole is silent" in cell.says
    cell.estimates = {"fixed": MOUTH, "held": HOLDER}
    assert cell.go().held == pytest.approx(HOLDER)
    cell.estimates = {}
    assert cell.go(seconds=0.9).locator.lying("fixed")
    assert cell.go(seconds=0.2).held is None and not cell.locator.lying("fixed")
    cell.estimates = {"fixed": MOUTH, "held": HOLDER}
    assert cell.go().locator.report()[0]


def test_a_late_estimate_has_only_the_rest_of_its_time():
    cell = Cell(**TOPICS)
    cell.tell("fixed", [*MOUTH, 0, 0, 0, 1], age=0.8)
    assert cell.locator.lying("fixed") and not cell.go(seconds=0.3).locator.lying("fixed")


def test_a_part_that_the_hand_hides_is_still_picked_up():
    cell = Cell(**TOPICS)
    cell.estimates = {"held": HOLDER}
    cell.go(HOLDER + 2 * GRASP).estimates = {}
    assert cell.go(seconds=2).held is None
    assert cell.pick().go(SEAT).held == pytest.approx(SEAT - GRASP)


def test_a_part_last_seen_long_before_the_hand_came_is_not():
    cell = Cell(**TOPICS)
    cell.tell("held", [*HOLDER, 0, 0, 0, 1])
    assert cell.go(seconds=2).pick().go(SEAT).held is None


@pytest.mark.parametrize(
    ("values", "frame", "age", "words"),
    [
        ([np.nan, 0, 0, 0, 0, 0, 1], "base", 0, "NaN"),
        ([0, 0, 0, 0, 0, 0, 0], "base", 0, "quaternion"),
        ([0, 0, 0, 0, 0, 0, 1], "", 0, "frame_id"),
        ([0, 0, 0, 0, 0, 0, 1], "nowhere", 0, "nothing joins the frame 'nowhere'"),
        ([0, 0, 0, 0, 0, 0, 1], "base", 5, "4 s old; check the clocks"),
        ([0, 0, 0, 0, 0, 0, 1], "base", -5, "4 s ahead; check the clocks"),
    ],
)
def test_an_unusable_estimate_is_refused_with_its_reason(values, frame, age, words):
    cell = Cell(**TOPICS)
    cell.tell("fixed", values, frame, age)
    assert not cell.locator.lying("fixed") and words in cell.says
    assert cell.locator.wants_tf == (frame == "nowhere")


def test_a_wrist_cameras_estimate_is_placed_where_the_wrist_was_at_its_stamp():
    mount, seen, offset = map(somewhere, range(3))
    camera = {"mount": "wrist", "frame": "eye", **place(mount)}
    cell = Cell(fixed={"topic": "/hole", "offset": place(offset)}, cameras={"wrist": camera})
    start = cell.tool
    cell.go(SEAT, seconds=1).tell("fixed", seen, "/eye", age=0.31)
    tool = [*(start + 0.69 * (SEAT - start)), 1, 0, 0, 0]
    assert cell.fixed() == pytest.approx(
        matrix(tool) @ matrix(mount) @ matrix(seen) @ matrix(offset)
    )


def test_a_frame_of_tf_is_found_through_the_tree_until_it_stops():
    base, camera, hole = map(somewhere, range(3))
    cell = Cell(fixed={"frame": "hole", "timeout": 1})
    frames = cell.locator.frames
    frames.add("world", "base", sample_pose(Sample(base)))
    frames.add("camera", "hole", sample_pose(Sample(hole)), cell.clock.stamp)
    cell.locator.poll_frames()
    assert "nothing joins" in cell.says
    frames.add("world", "camera", sample_pose(Sample(camera)))
    cell.locator.poll_frames()
    assert cell.fixed() == pytest.approx(
        np.linalg.inv(matrix(base)) @ matrix(camera) @ matrix(hole)
    )
    cell.go(seconds=1.1).locator.poll_frames()
    assert not cell.locator.lying("fixed") and "nothing recent of hole" in cell.says


def test_a_static_frame_and_a_taught_pose_never_go_stale():
    cell = Cell(fixed={"frame": "hole"}, held=TAUGHT["held"], frames={"hole": {"position": MOUTH}})
    cell.clock.now += 3600
    assert "robot/pose is silent" in cell.says
    cell.go().locator.poll_frames()
    assert cell.fixed()[:3, 3] == pytest.approx(MOUTH) and cell.held == pytest.approx(HOLDER)

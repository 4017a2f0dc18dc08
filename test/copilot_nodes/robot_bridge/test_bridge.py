"""The bridge and its correction, between a scripted operator and a robot that tracks exactly."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from copilot_core.geometry import Pose
from copilot_core.inbox import Sample
from copilot_core.robot import Shaping, load_robot
from copilot_nodes.robot_bridge.bridge import Bridge, Mode
from copilot_nodes.robots import RobotState

from support.clock import Clock

PROFILE = load_robot("gripper")
LIMITS = PROFILE.limits
UNCHECKED = PROFILE.model_copy(update={"driver": "hardware"})
REAL = UNCHECKED.model_copy(update={"wrench": PROFILE.wrench.model_copy(update={"verified": True})})
START, DOWN, DT = np.array([0.5, 0.0, 0.2]), [1.0, 0.0, 0.0, 0.0], 0.01
X, Z = np.array([1.0, 0, 0]), np.array([0, 0, 1.0])


def turned(degrees):
    return [np.cos(np.radians(degrees) / 2), np.sin(np.radians(degrees) / 2), 0.0, 0.0]


class Arm:
    """Goes wherever it is sent, but for a rigid floor."""

    def __init__(self, clock):
        self.clock, self.floor, self.extra_force, self.age = clock, -np.inf, 0.0, 0.0
        self.sag = 0.0
        self.target, self.gripper = Pose(START[None], np.array([DOWN])), 1.0

    def read(self):
        sunk = max(self.floor - self.target.position[0, 2], 0)
        tool = self.target._replace(position=self.target.position + (sunk - self.sag) * Z)
        wrench = np.array([[0, 0, sunk * PROFILE.compliance.stiffness + self.extra_force, 0, 0, 0]])
        return RobotState(tool, wrench, np.array([[self.gripper]]), self.clock() - self.age)

    def start(self):
        return iter(())

    recover = start

    def send(self, target, gripper):
        self.target, self.gripper = target, self.gripper if gripper is None else gripper


class Bench:
    def __init__(self, profile=PROFILE, **options):
        self.clock = Clock()
        self.arm = Arm(self.clock)
        self.bridge = Bridge(self.arm, profile, self.clock, **options)
        self.command, self.gripper, self.path = START.copy(), 1.0, []

    @property
    def target(self):
        return self.arm.target.position[0]

    @property
    def fastest(self):
        return np.linalg.norm(np.diff(self.path, axis=0), axis=1).max() / DT

    def sample(self, position, **changes):
        return Sample([*position, *DOWN], self.clock.stamp, 0.0, "base")._replace(**changes)

    def run(self, seconds, velocity=0.0, pressed=True, poses=True, correction=None, **changes):
        """With `pressed` None there is no heartbeat. `changes` spoil each pose."""
        for _ in range(round(seconds / DT)):
            self.clock.now += DT
            self.command = self.command + velocity * DT
            self.bridge.tick()
            self.bridge.gripper.offer(Sample([self.gripper], self.clock.stamp))
            if poses:
                self.bridge.on_command(self.sample(self.command, **changes))
            if pressed is not None:
                self.bridge.on_heartbeat(pressed)
            if correction is not None:
                self.bridge.correction.note_target(self.sample(self.command + correction))
            self.path.append(self.target)

    def press(self):
        self.command = self.arm.read().tool.position[0]
        self.run(0.03, pressed=False)
        self.run(0.03)

    def assert_stays_put(self, mode=Mode.HOLDING):
        before = self.target
        self.run(0.3, 0.02 * X)
        assert self.bridge.mode == mode
        assert_allclose(self.target, before)

    def assert_follows(self):
        self.run(0.3, 0.05 * X)
        assert self.bridge.mode == Mode.FOLLOWING
        assert_allclose(self.target, self.command)


@pytest.fixture
def bench():
    made = Bench()
    made.press()
    made.assert_follows()
    made.path.clear()
    return made


def test_a_deadman_that_is_down_at_start_up_moves_nothing():
    Bench().assert_stays_put()


def test_letting_go_holds_a_pose_that_presses_on_nothing_and_keeps_the_grip(bench):
    bench.arm.floor, bench.gripper = START[2], 0.0
    bench.run(0.2, -0.1 * Z)
    assert bench.arm.read().wrench[0, 2] == pytest.approx(20)
    bench.run(DT, pressed=False)
    bench.gripper = 1.0
    bench.run(0.3, -0.1 * Z, pressed=False)
    assert bench.bridge.mode == Mode.HOLDING
    assert bench.arm.read().wrench[0, 2] == pytest.approx(0, abs=1e-9)
    assert bench.arm.gripper == 0.0


@pytest.mark.parametrize(
    ("trouble", "words"),
    [
        ({"pressed": None}, "operator/engaged is silent"),
        ({"poses": False}, "operator/pose is silent"),
        ({"values": [np.nan, 0, 0.2, *DOWN]}, "NaN"),
        ({"values": [np.inf, 0, 0.2, *DOWN]}, "infinity"),
        ({"values": [0.52, 0, 0.2, 0, 0, 0, 0]}, "quaternion"),
        ({"frame": "camera"}, "frame 'camera'"),
        ({"age": 3.0}, "check the clocks"),
        ({"age": -3.0}, "check the clocks"),
    ],
)
def test_a_lost_operator_stops_the_arm_until_a_new_press(bench, trouble, words):
    before = bench.target
    bench.run(PROFILE.timeouts.operator + 2 * DT, **trouble)
    assert bench.bridge.mode == Mode.HOLDING
    assert words in bench.bridge.reason
    assert_allclose(bench.path, [before] * len(bench.path))
    bench.assert_stays_put()
    bench.press()
    bench.assert_follows()


@pytest.mark.parametrize("first", ["heartbeat", "command"])
def test_a_bridge_that_stalled_holds_though_messages_come_before_its_tick(bench, first):
    bench.clock.now += 1
    bench.command = bench.command + 0.05 * X
    if first == "command":
        bench.bridge.on_command(bench.sample(bench.command))
    bench.bridge.on_heartbeat(True)
    bench.bridge.on_command(bench.sample(bench.command))
    bench.assert_stays_put()


def test_stalls_and_a_fault_do_not_let_a_holding_arm_creep_down(bench):
    bench.arm.sag = 0.001
    bench.run(0.05, pressed=False)
    latched = bench.target
    for _ in range(5):
        bench.clock.now += 1
        bench.run(0.05, pressed=False)
    bench.arm.age = 1
    bench.assert_stays_put(Mode.FAULT)
    assert_allclose(bench.target, latched)


def test_a_second_publisher_of_commands_holds_the_arm_until_it_has_gone(bench):
    bench.bridge.on_rival("operator/engaged has a second publisher")
    bench.assert_stays_put()
    bench.press()
    bench.assert_stays_put()
    assert "operator/engaged has a second publisher" in bench.bridge.reason
    bench.bridge.on_rival("")
    bench.assert_stays_put()
    bench.press()
    bench.assert_follows()


def test_a_second_publisher_of_targets_leaves_plain_teleoperation(bench):
    bench.run(0.3, correction=0.01 * Z)
    bench.bridge.correction.note_rival("target/pose has a second publisher")
    bench.run(0.6, correction=0.01 * Z)
    assert_allclose(bench.target, bench.command)
    assert "second publisher" in bench.bridge.warning


def test_a_release_from_before_a_silence_does_not_arm_the_next_press(bench):
    bench.run(0.05, pressed=False)
    bench.run(1.0, pressed=None)
    bench.assert_stays_put()


def test_one_bad_or_reordered_message_is_dropped_without_stopping(bench):
    before = bench.target
    assert not bench.bridge.on_command(bench.sample(before * np.nan))
    assert not bench.bridge.on_command(bench.sample(before + 0.01, stamp=bench.clock.stamp - 5))
    assert_allclose(bench.target, before)
    assert bench.bridge.commands.rejected == 2
    bench.assert_follows()


@pytest.mark.parametrize(("asked", "sent"), [(0.4, 0.4), (-3, 0), (7, 1), (np.nan, 0.6)])
def test_the_gripper_is_bounded(bench, asked, sent):
    for opening in (0.6, asked):
        bench.gripper = opening
        bench.run(0.3)
    assert bench.arm.gripper == sent


@pytest.mark.parametrize("pause", [0.0, 0.04, 0.1])
@pytest.mark.parametrize(
    ("metres", "degrees", "words"),
    [(1, 0, "1000 mm"), (0.14, 0, "140 mm"), (0, 90, "90 degrees"), (0, 179, "179 degrees")],
)
def test_a_command_that_jumps_stops_the_arm(bench, metres, degrees, words, pause):
    before = np.hstack(bench.arm.target)
    bench.run(pause, poses=False)
    bench.run(0.1, values=[*bench.command - metres * Z, *turned(degrees)])
    assert f"jumped by {words}" in bench.bridge.reason
    assert_allclose(np.hstack(bench.arm.target), before)
    bench.assert_stays_put()


@pytest.mark.parametrize(("metres", "degrees"), [(0.05, 0), (0, 25)])
def test_a_smaller_jump_stops_it_too_if_it_took_no_time(bench, metres, degrees):
    bench.run(0.2)
    bench.run(DT, values=[*bench.command - metres * Z, *turned(degrees)])
    assert "jumped" in bench.bridge.reason


def test_a_jump_that_a_filter_has_spread_out_stops_the_arm(bench):
    before = bench.target
    bench.run(0.05, -3 * Z)
    assert "jumped" in bench.bridge.reason
    assert np.linalg.norm(bench.target - before) <= LIMITS.speed * DT + 1e-9


@pytest.mark.parametrize("period", [DT, 0.05])
def test_a_quick_hand_is_followed_even_from_a_slow_device(bench, period):
    degrees = 0.0
    for seconds in np.arange(period, 0.4, period):  # to 1.2 m/s and 500 degrees a second
        share = min(seconds / 0.15, 1) * period
        bench.command, degrees = bench.command + 1.2 * share * X, degrees + 500 * share
        bench.run(period, values=[*bench.command, *turned(degrees)])
    assert bench.bridge.mode == Mode.FOLLOWING


def test_it_is_ready_only_while_a_press_would_count(bench):
    bridge = bench.bridge
    assert not bridge.ready
    bench.run(0.03, pressed=False)
    assert bridge.ready
    bench.run(0.2, pressed=False, poses=False)
    assert not bridge.ready
    bridge.stop()
    bench.run(0.03, pressed=False)
    assert not bridge.ready


def test_a_press_far_from_the_fingertips_does_not_engage(bench):
    bench.run(0.5, 0.1 * X, pressed=False)
    bench.assert_stays_put()
    assert "bring it nearer" in bench.bridge.reason


def test_a_runaway_command_meets_the_speed_limit_and_then_the_workspace(bench):
    bench.run(2.0, 3 * LIMITS.speed * X)
    assert bench.fastest == pytest.approx(LIMITS.speed)
    assert bench.target[0] == pytest.approx(LIMITS.workspace_high[0])


def test_pressing_on_meets_the_force_limit(bench):
    bench.arm.floor = START[2]
    bench.run(1.5, -0.1 * Z)
    assert bench.arm.read().wrench[0, 2] == pytest.approx(LIMITS.force)


def test_past_the_force_limit_the_arm_retreats_but_presses_no_harder(bench):
    bench.arm.extra_force = 2 * LIMITS.force
    bench.run(0.2, -0.05 * Z)
    assert bench.target[2] == pytest.approx(START[2])
    bench.run(0.6, 0.05 * Z)
    assert bench.target[2] == pytest.approx(START[2] + 0.02)


def test_a_stop_needs_recover_and_then_a_new_press(bench):
    bench.bridge.stop()
    bench.press()
    bench.assert_stays_put(Mode.STOPPED)
    assert not bench.bridge.home()[0]
    assert bench.bridge.recover()[0]
    bench.assert_stays_put()
    bench.press()
    bench.assert_follows()


@pytest.mark.parametrize(
    ("name", "value", "words"), [("age", 1, "stale"), ("extra_force", np.nan, "NaN")]
)
def test_a_bad_robot_state_is_a_fault_that_outlasts_its_cause(bench, name, value, words):
    bench.run(DT)
    setattr(bench.arm, name, value)
    bench.assert_stays_put(Mode.FAULT)
    assert words in bench.bridge.reason
    assert not bench.bridge.recover()[0]
    setattr(bench.arm, name, 0.0)
    bench.press()
    bench.assert_stays_put(Mode.FAULT)
    assert bench.bridge.recover()[0]
    bench.press()
    bench.assert_follows()


def test_the_arm_goes_home_slowly_and_only_while_the_deadman_is_held(bench):
    assert not bench.bridge.home()[0]
    bench.run(0.05, pressed=False)
    assert bench.bridge.home()[0]
    bench.run(0.5, pressed=False)
    assert bench.fastest < 1e-9
    bench.run(3.0)
    assert_allclose(bench.target, PROFILE.home_position, atol=0.002)
    assert bench.fastest == pytest.approx(LIMITS.speed / 4)
    assert bench.bridge.mode == Mode.HOLDING


def test_letting_go_cancels_going_home(bench):
    bench.run(0.05, pressed=False)
    bench.bridge.home()
    bench.run(0.1)
    bench.press()
    bench.assert_follows()


def test_a_correction_is_added_to_the_operators_newest_command(bench):
    bench.run(0.3, 0.1 * X, correction=0.005 * Z)
    assert_allclose(bench.target, bench.command + 0.005 * Z)


def test_a_wild_copilot_is_bounded_in_size_and_speed(bench):
    bench.run(1.0, correction=0.1 * Z)
    assert_allclose(bench.target, bench.command + LIMITS.correction * Z)
    assert bench.fastest == pytest.approx(LIMITS.correction_speed)


@pytest.mark.parametrize("then", [None, np.nan * Z, 1.0 * Z])
def test_a_lost_copilots_correction_ramps_out_and_teleoperation_goes_on(bench, then):
    bench.run(0.3, correction=0.01 * Z)
    bench.path = [bench.target]
    assert bench.target[2] == pytest.approx(START[2] + 0.01)
    bench.run(0.5, correction=then)
    assert 0 < bench.fastest <= LIMITS.correction_speed / 4 + 1e-9
    bench.assert_follows()


def test_a_target_that_overtakes_its_command_does_not_dent_the_correction(bench):
    bench.run(0.3, correction=0.01 * Z)
    early = bench.sample(bench.command + 0.01 * Z, stamp=bench.clock.stamp + 2 * 10**7)
    bench.bridge.correction.note_target(early)
    bench.run(DT)
    assert_allclose(bench.target, bench.command + 0.01 * Z)


def test_targets_that_answer_no_command_move_nothing(bench):
    for _ in range(30):
        stray = bench.sample(bench.command + 0.02 * Z, stamp=bench.clock.stamp + 1)
        bench.bridge.correction.note_target(stray)
        bench.run(DT)
    assert_allclose(bench.target, bench.command)


def test_a_copilot_cannot_move_an_arm_that_is_holding(bench):
    before = bench.target
    bench.run(0.5, pressed=False, correction=0.02 * Z)
    assert_allclose(bench.target, before)


def test_a_real_robot_is_sent_nothing_until_it_is_armed():
    bench = Bench(REAL)
    untouched = bench.arm.target
    bench.press()
    bench.assert_stays_put()
    assert not bench.bridge.home()[0] and not bench.bridge.reset()[0]
    bench.bridge.stop()
    assert not bench.bridge.arm()[0]
    bench.bridge.recover()
    assert "robot/arm" in bench.bridge.reason
    assert bench.arm.target is untouched
    assert bench.bridge.arm()[0]
    bench.assert_stays_put()  # The deadman was down all along.
    bench.press()
    bench.assert_follows()


def test_a_real_robot_that_nobody_has_checked_is_not_armed_and_says_what_to_run():
    bench = Bench(UNCHECKED)
    assert "teleop-copilot first-run" in bench.bridge.reason
    agreed, why = bench.bridge.arm()
    assert not agreed and "teleop-copilot first-run" in why
    bench.press()
    bench.assert_stays_put()


def test_a_simulated_operator_disarms_a_real_robot_and_cannot_arm_it():
    bench = Bench(REAL)
    bench.bridge.arm()
    bench.press()
    bench.bridge.on_device("sim")
    assert not bench.bridge.arm()[0]
    bench.press()
    bench.assert_stays_put()


def test_a_reset_rises_first_and_ends_at_a_new_pose_near_home(bench):
    ends = []
    for count in (1, 2):
        start, bench.path = bench.target, []
        assert bench.bridge.reset()[0]
        bench.assert_stays_put()
        assert bench.bridge.homing == "waiting"
        bench.command = start
        bench.run(0.05, pressed=False)
        bench.run(0.4)
        assert bench.bridge.homing == "moving"
        assert_allclose(bench.target, start + 0.04 * Z, atol=0.002)
        bench.run(3.0)
        assert (bench.bridge.homing, bench.bridge.arrivals) == ("", count)
        assert bench.fastest == pytest.approx(LIMITS.speed / 4)
        assert_allclose(bench.target, PROFILE.home_position, atol=PROFILE.reset.spread + 0.002)
        ends.append(bench.target)
        bench.arm.target = bench.arm.target._replace(orientation=np.array([DOWN]))
        bench.press()
    assert np.linalg.norm(ends[0] - ends[1]) > 0.005


@pytest.mark.parametrize(("short", "arrivals"), [(0.005, 1), (0.04, 0)])
def test_an_arm_that_stops_a_little_short_of_home_has_arrived(bench, short, arrivals):
    bench.arm.floor = PROFILE.home_position[2] + short
    bench.run(0.05, pressed=False)
    bench.bridge.home()
    bench.run(4.0)
    assert bench.bridge.arrivals == arrivals


def test_a_shaped_target_runs_ahead_within_the_limits_and_a_hold_is_not_shaped():
    damped = PROFILE.compliance.model_copy(update={"damping": 150})
    shaping = {"compliance": damped, "shaping": Shaping(mass=6)}
    bench = Bench(profile := PROFILE.model_copy(update=shaping))
    bench.press()
    bench.run(0.5, 0.1 * X)
    assert_allclose(bench.bridge.target.position[0], bench.command)
    assert bench.target[0] > bench.command[0] + 0.005
    bench.run(0.8)
    assert_allclose(bench.target, bench.command, atol=1e-6)

    bench.run(1.5, 0.2 * X)
    assert np.max(bench.path, axis=0)[0] <= LIMITS.workspace_high[0] + 1e-9
    bench.arm.floor = START[2]
    bench.run(0.6, -0.2 * Z)
    assert np.min(bench.path, axis=0)[2] == pytest.approx(START[2] - profile.max_tracking_error[0])
    bench.run(DT, pressed=False)
    assert bench.target[2] == pytest.approx(START[2])


def test_in_shadow_mode_the_correction_is_heard_and_not_applied():
    bench = Bench(shadow=True)
    bench.press()
    bench.run(0.5, 0.05 * X, correction=0.01 * Z)
    assert bench.bridge.correction.targets.fresh
    assert_allclose(bench.target, bench.command)

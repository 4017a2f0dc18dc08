import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from copilot_core.geometry import Pose, compose, rotate
from copilot_core.policy.input_checks import REASONS
from copilot_core.policy_step import (
    Inputs,
    approach_gain,
    fresh_memory,
    observe,
    pack_memory,
    unpack_memory,
)
from copilot_core.task_file import load_task

from support.scenes import BOUNDS, FULL, SPEC, pose, run, scene


@pytest.mark.parametrize(
    "idle", [{"force": 0}, {"x": 0.03}, {"height": 0.03}, {"gripper": 1}, {"tracking_error": 0.003}]
)
def test_the_network_has_no_say_unless_the_part_is_pressed_against_the_fixture(idle):
    assert run([scene()] * 5).residual.any()
    assert not run([scene(**idle)] * 5).residual.any()


def test_pulling_away_disengages_and_the_residual_fades():
    assert not run([scene()] * 10 + [scene(tracking_error=0.004)]).active.any()
    assert abs(run([scene()] * 10 + [scene(tracking_error=0.004)] * 8).residual).max() < 1e-4


def test_a_regrasp_pauses_engagement_but_going_away_ends_it():
    opened, closed = scene(force=0, tracking_error=0, gripper=1), scene(force=0, tracking_error=0)
    paused = [scene()] * 3 + [opened] * 40
    assert not run(paused).residual.any()
    assert run([*paused, closed]).active.all()
    assert not run(paused + [closed] * 20).active.any()
    away = scene(force=0, tracking_error=0, gripper=1, tool=0.08)
    assert not run([*paused, away, opened, closed]).active.any()


@pytest.mark.parametrize("value", [1e9, -1e9, np.nan, np.inf])
def test_no_output_of_the_network_leaves_the_bounds_or_pushes_in(value):
    residual = run([scene()] * 60, value * FULL).residual[0]
    assert np.linalg.norm(residual[:2]) <= BOUNDS.lateral + 1e-12
    assert 0 <= residual[2] <= BOUNDS.lift
    assert np.linalg.norm(residual[3:5]) <= BOUNDS.tilt + 1e-12
    assert residual[5] == 0


def test_without_a_force_sensor_contact_is_read_from_the_tracking_error():
    blind = SPEC.model_copy(update={"uses_force": False})
    assert run([scene(force=0)] * 3, spec=blind).active.all()
    assert not run([scene(force=30, tracking_error=-0.0005)] * 3, spec=blind).active.any()
    seen = [observe(s, fresh_memory(s), blind).observation for s in (scene(), scene(force=9))]
    np.testing.assert_array_equal(*seen)


def test_a_task_with_tighter_bounds_cuts_the_correction_and_looser_ones_do_not_stretch_it():
    def reach(factor):
        bounds = {key: factor * getattr(BOUNDS, key) for key in ("lateral", "lift", "tilt")}
        changes = {"assistance": BOUNDS.model_copy(update=bounds), "action_bounds": BOUNDS}
        return run([scene()] * 60, 0.5 * FULL, SPEC.model_copy(update=changes)).residual[0]

    np.testing.assert_allclose(reach(2), reach(1))
    sizes = np.linalg.norm(reach(0.1)[:2]), reach(0.1)[2], np.linalg.norm(reach(0.1)[3:])
    assert sizes == pytest.approx((0.001, 0.003, 0.01))


def test_while_the_operator_is_still_and_nothing_touches_the_correction_only_shrinks():
    def sizes(tracking_errors):
        scenes = [scene()] * 2 + [
            scene(force=0, tracking_error=tracking_error) for tracking_error in tracking_errors
        ]
        return [np.linalg.norm(run(scenes[:end]).residual) for end in range(2, len(scenes))]

    assert (np.diff(sizes([-0.005] * 8)) < 0).all()
    assert (np.diff(sizes(-0.005 - 0.001 * np.arange(1, 9))) > 0).all()


def test_once_the_operator_retreats_the_part_follows_unless_it_is_threaded():
    pressed = [scene(tracking_error=-0.015)] * 3
    assert run(pressed, 0 * FULL).residual[0, 2] == 0
    retreating = [*pressed, scene(tracking_error=-0.012), scene(tracking_error=-0.009)]
    assert run(retreating, 0 * FULL).residual[0, 2] == pytest.approx(0.009)
    assert run([*retreating, scene(tracking_error=-0.005)], 0 * FULL).residual[
        0, 2
    ] == pytest.approx(0.009)
    threaded = SPEC.model_copy(update={"assistance": load_task("nut").assistance})
    assert run(retreating, 0 * FULL, spec=threaded).residual[0, 2] == 0


FAMILIAR = SPEC.model_copy(update={"familiar": {"force": 60.0, "held_axis": 0.1}})
TIPPED = (np.sin(0.075), 0, 0, np.cos(0.075))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"scene_age": 0.6}, "the part poses are stale"),
        ({"fixed": pose(0.01, 0, 0)}, "the fixture's pose jumped"),
        ({"fixed": pose(0, 0, 0, (0.15, 0, 0, 0.9887))}, "the fixture's pose jumped"),
        ({"held": pose(-0.008, 0, 0)}, "the held part's pose jumped"),
        ({"held": pose(0.002, 0, 0, TIPPED)}, "the part's tilt is far beyond its training"),
        ({"wrench": np.array([[0, 0, 70.0, 0, 0, 0]])}, "the force is far beyond its training"),
    ],
)
def test_on_a_failed_check_it_fades_within_four_steps_says_why_and_comes_back(change, words):
    good = [scene()] * 10
    bad = [*good, scene()._replace(**change)]
    assert REASONS[int(run(bad, spec=FAMILIAR).failed_check.item())] == words
    before, after = run(good, spec=FAMILIAR), run(bad + good[:3], spec=FAMILIAR)
    assert np.linalg.norm(after.residual) < 0.03 * np.linalg.norm(before.residual)
    recovered = run(bad + good * 2, spec=FAMILIAR)
    assert recovered.active.all()
    assert not recovered.failed_check.any()


def test_jitter_a_fast_carry_and_a_flipped_heading_fail_no_check():
    flipped = scene()._replace(fixed=pose(0.003, 0, 0, (0, 0, 1, 0)))
    assert not run([scene(), flipped, scene(), scene(x=0.014)], spec=FAMILIAR).failed_check.any()


def test_the_gain_takes_half_a_second_from_end_to_end():
    gains = [0.0]
    for wanted in [1.0] * 8 + [0.3] * 8:
        gains.append(approach_gain(gains[-1], wanted))
    assert (gains[8], gains[-1]) == (1.0, 0.3)
    assert abs(np.diff(gains)).max() == pytest.approx(1 / 7.5)


@pytest.mark.parametrize(("symmetry", "error"), [(0, 0), (1, np.pi / 2 + 0.1), (4, 0.1)])
def test_a_heading_is_seen_from_the_nearest_one_that_fits(symmetry, error):
    turned = Rotation.from_rotvec([0, 0, np.pi / 2 + 0.1]).as_quat()
    inputs = scene()._replace(held=pose(0.002, 0, 0, turned))
    seen = observe(inputs, fresh_memory(inputs), SPEC.model_copy(update={"symmetry": symmetry}))
    assert seen.observation[0, 51] == pytest.approx(min(error / 0.05, 5))


def at_pick(heights, gripper=1.0):
    return [
        scene(x=0.15, tracking_error=0, force=0, gripper=gripper, tool=height) for height in heights
    ]


def test_a_descent_stops_at_the_lowest_grasp():
    residual = run(at_pick(np.linspace(0.06, 0.028, 9))).residual[0]
    assert residual == pytest.approx([0, 0, BOUNDS.lowest_grasp - 0.028, 0, 0, 0])
    assert not run(at_pick(np.linspace(0.06, 0.04, 9))).residual.any()


def test_the_guard_on_the_grasp_never_starts_a_motion():
    assert not run(at_pick([0.02] * 9)).residual.any()
    assert not run(at_pick(np.linspace(0.06, 0.028, 9), gripper=0.0)).residual.any()
    down = list(np.linspace(0.06, 0.028, 9))
    assert run(at_pick(down + [0.028] * 30)).residual == pytest.approx(run(at_pick(down)).residual)
    assert abs(run(at_pick(down + down[::-1])).residual).max() < 1e-4


def test_moving_and_turning_the_whole_cell_changes_nothing():
    frame = Pose(np.array([[0.3, -0.2, 0.1]]), Rotation.from_rotvec([[0.9, -0.4, 2]]).as_quat())
    here = scene()
    wrench = rotate(frame.orientation, here.wrench.reshape(2, 3)).reshape(1, 6)
    there = Inputs(
        here.command._replace(pose=compose(frame, here.command.pose)),
        compose(frame, here.tool),
        wrench,
        compose(frame, here.fixed),
        compose(frame, here.held),
    )
    seen = [observe(s, run([s] * 3), SPEC).observation for s in (here, there)]
    np.testing.assert_allclose(*seen, atol=1e-8)


def test_torch_runs_the_same_step():
    def tensors(value):
        if isinstance(value, tuple):
            return type(value)(*map(tensors, value))
        return torch.tensor(value) if isinstance(value, np.ndarray) else value

    scenes = at_pick([0.05, 0.03]) + [scene()] * 4
    residual = run([tensors(s) for s in scenes], torch.tensor(FULL)).residual
    np.testing.assert_allclose(residual.numpy(), run(scenes).residual, atol=1e-8)


def test_memory_survives_being_recorded():
    memory = run([scene()] * 3)
    restored = unpack_memory(pack_memory(memory), scene(force=0))
    seen = [observe(scene(x=0.001), m, SPEC).observation for m in (memory, restored)]
    np.testing.assert_array_equal(*seen)


def test_a_memory_that_was_recorded_with_fewer_fields_is_filled_in():
    memory = run([scene()] * 3)
    restored = unpack_memory(pack_memory(memory)[:53], scene())
    np.testing.assert_array_equal(restored.residual, memory.residual)
    assert len(pack_memory(restored)) == len(pack_memory(memory))

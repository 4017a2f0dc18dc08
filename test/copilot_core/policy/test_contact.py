"""What a policy step makes of a real wrench: its offset, a touch, and a broken sensor."""

import numpy as np
import pytest

from copilot_core.policy.contact import FAULTS
from copilot_core.policy.input_checks import REASONS
from copilot_core.policy_step import fresh_memory, observe

from support.scenes import BOUNDS, FULL, SPEC, run, scene

OLDER = SPEC.model_copy(update={"assistance": BOUNDS.model_copy(update={"approach_speed": 0})})
COPES = OLDER.model_copy(update={"copes_blind": True})
HEIGHTS = np.arange(0.06, 0, -0.002)


def approach(offset, press=(), sign=1.0):
    """Come down onto the rim, and then press with these forces. `offset` is given the height."""
    rng = np.random.default_rng(0)
    steps = [(height, 0.0) for height in HEIGHTS] + [(0.0, force) for force in press]
    return [
        scene(height=height, tracking_error=-0.002 - force / 1000)._replace(
            wrench=sign * force * np.eye(6)[2:3] + offset(height) + rng.normal(0, 0.02, (1, 6))
        )
        for height, force in steps
    ]


def wandering(height):
    return np.array([3.0, -2.0, 1.0, 0.6, -0.5, 0.2]) * (1 + 30 * (0.06 - height))


def test_an_offset_that_wanders_by_newtons_is_no_contact():
    scenes = approach(wandering)
    assert np.linalg.norm(scenes[-1].wrench - scenes[0].wrench) > 6
    assert not any(run(scenes[:end]).active.any() for end in range(1, len(scenes) + 1))


def test_a_touch_is_a_change_from_the_offset_however_slowly_it_comes():
    memory = run(approach(wandering, np.arange(0.3, 6.1, 0.3)), 0 * FULL)
    assert memory.active.all()
    np.testing.assert_allclose(memory.wrench[0], [0, 0, 6, 0, 0, 0], atol=0.7)


def test_an_offset_that_was_taken_in_contact_is_put_right_once_the_spring_is_slack():
    pressed, resting = scene(force=4, tracking_error=0), scene(force=0, tracking_error=0)
    assert run([pressed]).sensing.offset[0, 2] == 4
    assert run([pressed] + [resting] * 20).sensing.offset[0, 2] < BOUNDS.contact_force


@pytest.mark.parametrize(
    ("scenes", "words"),
    [
        ([s._replace(wrench=np.ones((1, 6))) for s in approach(wandering, [6] * 3)], "frozen"),
        (approach(lambda height: 0, [8] * 25, sign=0), "frozen"),
        (approach(wandering, [8] * 9, sign=-1), "reversed"),
        (approach(lambda height: 20 * np.eye(6)[2], [6] * 3), "far from zero"),
    ],
)
def test_a_broken_sensor_is_named_and_the_copilot_does_without_it_or_disengages(scenes, words):
    coping, older = run(scenes, 0 * FULL, COPES), run(scenes, 0 * FULL, OLDER)
    assert FAULTS[int(coping.sensing.fault.item())] == f"the wrench is {words}"
    assert (coping.active.all(), coping.failed_check.any(), coping.wrench.any()) == (
        True,
        False,
        False,
    )
    assert REASONS[int(older.failed_check.item())] == f"the wrench is {words}"
    assert not older.active.any()


def test_a_reversed_wrench_is_never_acted_on():
    scenes = approach(wandering, [8] * 9, sign=-1)
    memory = fresh_memory(scenes[0])
    for inputs in scenes:
        memory = observe(inputs, memory, COPES).memory
        assert not (memory.active.any() and memory.wrench.any())


def descend(commands, spec=SPEC):
    """Return the heights of a part that follows its target in free space, off to one side."""
    memory, heights = None, [commands[0]]
    for command in commands:
        inputs = scene(height=heights[-1], tracking_error=command - heights[-1], force=0)
        inputs = inputs._replace(wrench=np.full((1, 6), 1e-3 * command))
        memory = run([inputs], 0 * FULL, spec, memory)
        heights.append(command + memory.residual[0, 2])
    return np.array(heights)


def test_a_descent_onto_the_fixture_is_slowed_and_ends_where_the_operator_stopped():
    commands = [*np.arange(0.02, -0.011, -0.002), *[-0.01] * 12]
    heights = descend(commands)
    speeds = -15 * np.diff(heights)
    moving = np.arange(len(speeds)) < len(commands) - 12
    assert speeds[moving & (heights[:-1] < 0.004)].max() <= BOUNDS.approach_speed + 1e-9
    assert (speeds >= -1e-9).all()
    assert (heights[1:] >= np.array(commands) - 1e-9).all()
    assert heights[-1] == pytest.approx(-0.01, abs=1e-4)


def test_slowing_starts_no_motion_and_can_be_turned_off():
    assert np.ptp(descend([0.003] * 10)) == 0
    commands = np.arange(0.02, 0, -0.002)
    np.testing.assert_allclose(descend(commands, OLDER)[1:], commands)


def test_it_lifts_a_part_just_clear_of_the_fixture_and_no_higher():
    assert run([scene(tracking_error=-0.004)] * 20).residual[0, 2] == pytest.approx(0.004 + 0.007)

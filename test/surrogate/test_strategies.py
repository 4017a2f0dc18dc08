"""Each of the other strategies does what its name says. No copilot is run against them here."""

import numpy as np
import pytest

from copilot_core.errors import UserError
from copilot_core.geometry import displacement, to_matrix
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.evaluation.trials import run_trials
from sim_training.rig import Setup
from sim_training.world.judge import Outcome
from surrogate.mixed_pilots import MixedPilots
from surrogate.pilots import find_pilots

EACH = 4


@pytest.fixture(scope="module")
def watched():
    """Each kind's trials, as arrays of (steps, trials, ...)."""
    setup, steps = Setup(load_task("peg"), load_robot("gripper"), threads=1), []
    pilots = find_pilots("strategies", setup.task)

    def note(rig):
        truth, command = rig.cell.truth, rig.command
        above = (truth.held.position - truth.fixed.position)[:, 2]
        tilt = np.arccos(to_matrix(truth.held.orientation)[:, 2, 2].clip(-1, 1))
        moved = displacement(steps[-1][0] if steps else command.pose, command.pose)
        steps.append((command.pose, rig.running, above, tilt, moved, command.gripper[:, 0]))

    def everyone(*given):
        return MixedPilots(list(pilots.values()), *given)

    trials = run_trials(setup, everyone, None, EACH * len(pilots), 0, note)
    columns = dict(
        zip(
            ("running", "above", "tilt", "moved", "gripper"),
            map(np.array, list(zip(*steps, strict=True))[1:]),
            strict=True,
        )
    )
    columns |= {"won": (trials.outcome == Outcome.SUCCESS)[None], "peak": trials.peak_force[None]}
    return {
        name.partition(".")[2]: {
            key: values[:, i :: len(pilots)] for key, values in columns.items()
        }
        for i, name in enumerate(pilots)
    }


def test_each_of_the_six_can_do_the_task(watched):
    assert len(watched) == 6 and all(kind["won"].any() for kind in watched.values())


def test_those_who_feel_force_press_less_than_one_who_does_not(watched):
    lightest = max(watched[name]["peak"].mean() for name in ("feeler", "tapper"))
    assert lightest < watched["tilter"]["peak"].mean()


def test_the_tilter_comes_in_tilted(watched):
    def tilt_at_the_mouth(kind):
        return kind["tilt"][kind["running"] & (abs(kind["above"] - 0.003) < 0.002)].max()

    assert tilt_at_the_mouth(watched["tilter"]) > 0.09 > tilt_at_the_mouth(watched["webcam"])


def test_the_keyboard_moves_along_one_axis_at_a_time(watched):
    kind = watched["keyboard"]
    free = kind["running"] & (kind["above"] > 0.002)
    assert (abs(kind["moved"][free]) > 1e-6).sum(axis=1).max() == 1


def test_only_the_mender_takes_hold_again(watched):
    reopens = {name: (np.diff(kind["gripper"], axis=0) > 0).any() for name, kind in watched.items()}
    assert [name for name, does in reopens.items() if does] == ["mender"]


def test_a_thread_is_refused():
    with pytest.raises(UserError, match="give another --pilot"):
        find_pilots("strategies.feeler", load_task("nut"))

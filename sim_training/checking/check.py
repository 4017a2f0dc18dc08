"""All the checks, in an order in which each makes sense only if those before it passed."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from copilot_core.errors import UserError
from sim_training.checking import Finding
from sim_training.checking.reach import check_arm, check_workspace
from sim_training.checking.recorded import as_recorded
from sim_training.checking.shapes import check_fit, check_grasp
from sim_training.checking.trial import check_trials
from sim_training.rig import Setup
from sim_training.world.own_parts.model import OwnParts
from sim_training.world.parts import parts_of
from surrogate.knn.model import Surrogate


def check(setup: Setup) -> list[Finding]:
    """Return what was found, up to the first stage that has a fault."""
    task, robot, parts = setup.task, setup.robot, parts_of(setup.task)
    simulated = replace(setup, robot=robot.floating()) if robot.real else setup
    own = (check_fit, check_grasp) if isinstance(parts, OwnParts) else ()
    stages: list[list[Callable[[], Iterator[Finding]]]] = [
        [partial(each, parts) for each in own],  # type: ignore[arg-type]
        [partial(check_workspace, task, robot)],
        [partial(check_arm, task, robot)],
        [partial(check_trials, simulated)],
    ]
    findings: list[Finding] = []
    for stage in stages:
        findings += [finding for each in stage for finding in each()]
        if any(finding.level == "fault" for finding in findings):
            break
    return findings


def ready_to_train(setup: Setup, surrogate: Surrogate, say: Callable[[str], object]) -> Setup:
    """Refuse a lab's own task if it has a fault, and lay it out as the demonstrations were.

    No arm is tried, since training can do without one.
    """
    if not isinstance(parts_of(setup.task), OwnParts):
        return setup
    setup = replace(setup, task=as_recorded(setup.task, surrogate, say))
    for finding in check(replace(setup, robot=setup.robot.floating())):
        if finding.level == "fault":
            raise UserError(f"the task {setup.task.name}: {finding.text}")
        if finding.level == "warning":
            say(f"warning: {finding.text}")
    return setup

"""The proof that a task can be done: whole trials by a script that knows the true poses."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from sim_training.checking import Finding
from sim_training.evaluation.trials import run_trials
from sim_training.rig import Setup
from sim_training.world.judge import Outcome
from surrogate.pilots import simulated
from surrogate.simulated.habits import Habits

TRIALS = 6
_FLAWLESS = Habits(
    control="position",
    delay=0.001,
    misjudgement=(0, 0, 0),
    tilt_error=0,
    motor_noise=0,
    tremor=0,
    piece=0.3,
    speed=0.15,
    insert_speed=0.02,
    tolerance=0.0001,
    patience=0.3,
    wiggle=0,
)
_CURES = {
    Outcome.FORCE: "it jammed: add a chamfer or some clearance, or lower parts.friction",
    Outcome.DROP: "the part fell: check its density, raise grasp.force, or set layout.holder",
    Outcome.TIMEOUT: "it ran out of time: add a chamfer, or raise rules.time_limit",
    Outcome.CROSS_THREAD: "it crossed the thread: check parts.dimensions",
}


def check_trials(setup: Setup) -> Iterator[Finding]:
    """Pick, carry and insert in the simulator, under the task's own rules."""
    setup = replace(setup, threads=1)
    trials = run_trials(setup, simulated(_FLAWLESS, setup.task), None, TRIALS, seed=0)
    done = trials.outcome == Outcome.SUCCESS
    text = f"a script with true poses seats it in {done.sum()} of {TRIALS} trials"
    text += " on the arm" * bool(setup.robot.arm)
    if done.all():
        figures = f"{trials.seconds.mean():.1f} s and at most {trials.peak_force.max():.0f} N"
        yield Finding("trial", "ok", f"{text}, with {figures}")
        return
    ((cause, _),) = Counter(trials.outcome[~done].tolist()).most_common(1)
    text = f"{text}. In the rest, {_CURES[Outcome(cause)]}."
    yield Finding("trial", "warning" if done.any() else "fault", text)

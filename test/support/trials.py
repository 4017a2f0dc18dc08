"""Simulated robots with dynamics of their own, and bags of their trials."""

from copilot_core.robot import load_robot
from copilot_core.robot.dynamics import Dynamics
from copilot_core.task_file import load_task
from sim_training.augmentation.trial_bags import TrialLog
from sim_training.rig import Conditions, Rig, Setup
from surrogate.pilots import find_pilots

from support.bags import EPOCH


def detuned(name="gripper", **values):
    robot = load_robot(name)
    dynamics = Dynamics(**dict(robot.compliance) | {"spread": 0} | values)
    return robot.model_copy(update={"dynamics": dynamics})


def record(folder, robot, episodes, task="peg", seed=0, **labels):
    """Write the demonstrator's trials as bags, and return their paths."""
    setup = Setup(load_task(task), robot, Conditions(gain_spread=0, delay=(0, 0)), threads=1)
    (pilot,) = find_pilots("demonstrator", setup.task).values()
    log = TrialLog(Rig(setup, pilot, episodes, seed)).run()
    return [log.write(trial, folder, EPOCH, labels) for trial in range(episodes)]

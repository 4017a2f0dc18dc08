"""What `evaluate` does when it is given a policy, which drives alone or with a copilot under it."""

from argparse import Namespace
from typing import Any

from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError
from copilot_core.formatting import figure

_FOR_COPILOTS = (
    *("impaired", "parts", "ray", "report", "stress"),
    *("latency_ms", "stiffness", "friction", "perception_mm"),
)


def execute(arguments: Namespace) -> None:
    """Roll the policy out, and report."""
    from copilot_core.bundle import Copilot
    from copilot_core.diffusion.policy import Policy, is_policy
    from copilot_core.policies import open_policy
    from copilot_core.robot import load_robot
    from copilot_core.task_file import load_task
    from sim_training.evaluation.conditions import Stress
    from sim_training.imitation.rollouts import roll_out
    from sim_training.rig import Setup

    given = [key for key in _FOR_COPILOTS if vars(arguments)[key] not in (None, False)]
    if given := given + ["pilot"] * (arguments.pilot != "held_out"):
        raise UserError(f"--{given[0].replace('_', '-')} is for a copilot, not a policy: drop it.")
    name, robot = arguments.copilot, load_robot(arguments.robot)
    own = Policy(name).manifest.task if is_policy(name) else None
    if (task := load_task(arguments.task) if arguments.task else own) is None:
        raise UserError(f"{name} names no task that can be simulated: give --task.")
    setup = Stress(sensor=arguments.sensor).applied_to(Setup(task, robot))
    report = {"policy": name, "task": task.name, "robot": robot.name, "seed": arguments.seed}
    helpers: dict[str, Copilot | None] = {"unassisted": None}
    if arguments.under:
        helpers["assisted"] = copilot = Copilot(arguments.under).working_on(task, robot)
        report["copilot"] = arguments.under
        for warning in copilot.untrained_parts(task):
            say(f"warning: {warning}")
    with open_policy(name, arguments.policy_python, task) as policy:
        ways = {
            way: roll_out(setup, policy, arguments.trials, arguments.seed, helper)
            for way, helper in helpers.items()
        }
    if arguments.json:
        return print_json(report | (ways if arguments.under else ways["unassisted"]))
    print(f"{arguments.trials} simulated rollouts of {task.name}, with 95 % intervals:")
    names = ["grasp", "success", "seconds, of the successes", "peak force, N", "failures"]
    rows = [list(row) for row in zip(names, *map(_column, ways.values()), strict=True)]
    print_table([["", "alone", "with the copilot"]] * bool(arguments.under) + rows)


def _column(figures: dict[str, Any]) -> list[Any]:
    return [
        figure(figures["grasp"], "success", 2),
        figure(figures, "success", 2),
        figure(figures, "seconds", 1),
        figure(figures, "peak_force", 1),
        ", ".join(f"{n} {cause}" for cause, n in figures["failures"].items() if n) or None,
    ]

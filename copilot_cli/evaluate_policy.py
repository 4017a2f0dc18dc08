"""What `evaluate` does when it is given a policy, which drives alone."""

from argparse import Namespace

from copilot_cli.printing import print_json, print_table
from copilot_core.errors import UserError
from copilot_core.formatting import figure

_FOR_COPILOTS = (
    *("impaired", "parts", "ray", "report", "stress"),
    *("latency_ms", "stiffness", "friction", "perception_mm"),
)


def execute(arguments: Namespace) -> None:
    """Roll the policy out, and report."""
    from copilot_core.diffusion.policy import Policy
    from copilot_core.robot import load_robot
    from copilot_core.task_file import load_task
    from sim_training.evaluation.conditions import Stress
    from sim_training.imitation.rollouts import roll_out
    from sim_training.rig import Setup

    given = [key for key in _FOR_COPILOTS if vars(arguments)[key] not in (None, False)]
    if given := given + ["pilot"] * (arguments.pilot != "held_out"):
        raise UserError(f"--{given[0].replace('_', '-')} is for a copilot, not a policy: drop it.")
    policy = Policy(arguments.copilot)
    task = load_task(arguments.task) if arguments.task else policy.manifest.task
    if task is None:
        raise UserError(f"{policy.folder} names no task that can be simulated: give --task.")
    setup = Stress(sensor=arguments.sensor).applied_to(Setup(task, load_robot(arguments.robot)))
    report = {"policy": str(policy.folder), "task": task.name, "robot": setup.robot.name}
    figures = roll_out(setup, policy, arguments.trials, arguments.seed)
    if arguments.json:
        return print_json(report | {"seed": arguments.seed} | figures)
    print(f"{figures['trials']} simulated rollouts of {task.name}, with 95 % intervals:")
    failures = ", ".join(f"{n} {cause}" for cause, n in figures["failures"].items() if n)
    print_table(
        [
            ["grasp", figure(figures["grasp"], "success", 2)],
            ["success", figure(figures, "success", 2)],
            ["seconds, of the successes", figure(figures, "seconds", 1)],
            ["peak force, N", figure(figures, "peak_force", 1)],
            ["failures", failures or None],
        ]
    )

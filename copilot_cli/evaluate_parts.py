"""What `evaluate` does when it is given a set of parts."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError
from copilot_core.formatting import figure

if TYPE_CHECKING:
    from sim_training.evaluation.conditions import Stress


def execute(arguments: Namespace, stress: "Stress") -> None:
    """Try the copilot on every part, and report."""
    from copilot_core.bundle import Copilot
    from copilot_core.robot import load_robot
    from sim_training.fan_out import on_every_core, spread_over
    from sim_training.part_family.designs import load_part_set
    from sim_training.part_family.evaluation import evaluate_set
    from sim_training.part_family.page import write_page
    from sim_training.report.folder import PAGE, fresh_folder, require_fit

    if given := [key for key in ("task", "impaired", "stress") if vars(arguments)[key]]:
        raise UserError(f"--{given[0]} is for one task, not a set of parts: drop it.")
    copilot, designs = Copilot(arguments.copilot), load_part_set(arguments.parts)
    robot, folder = load_robot(arguments.robot), arguments.report
    if folder := folder or (arguments.find_folder and fresh_folder("parts")):
        require_fit(folder, copilot.folder)
    report: dict[str, Any] = {
        "copilot": str(arguments.copilot),
        "policy_sha256": copilot.manifest.policy_sha256,
    }
    report |= {"pilot": arguments.pilot, "seed": arguments.seed, "robot": robot.name}
    report |= {"sensor": stress.sensor or robot.sensor, "conditions": str(stress)}
    with spread_over(arguments.ray, say, local=on_every_core) as spread:
        asked = (arguments.pilot, arguments.trials, arguments.seed)
        figures = report | evaluate_set(designs, copilot, robot, stress, *asked, spread)

    if arguments.json:
        print_json(figures)
    else:
        rows = [
            [name, *(figure(part[way], "success", 2) for way in ("unassisted", "assisted"))]
            for name, part in (figures["parts"] | {"all parts": figures}).items()
        ]
        print_table([["success [95 % interval]", "without", "with the copilot"], *rows])
    if folder:
        write_page(folder, figures)
        say(f"The report is {folder / PAGE}")

"""Train a diffusion policy on bags. After an interruption, the same command carries on."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from copilot_cli.commands.train import require_training_libraries
from copilot_cli.options import add_bags, add_json, add_seed, chosen_bags, names, steps, task_of
from copilot_cli.printing import print_json, say

EXAMPLE = "imitate bags/ --out policy/ --cameras wrist"


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    add_bags(parser, outcome="success")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the policy")
    parser.add_argument(
        "--task",
        help="a shipped task or a YAML file (default: the bags' own); bags of others are left out",
    )
    parser.add_argument(
        "--cameras",
        type=names,
        default=[],
        metavar="NAMES",
        help="learn from these cameras' images, in place of the parts' poses",
    )
    parser.add_argument(
        "--size", default="small", help="small (default), paper, tiny, or a YAML file"
    )
    parser.add_argument("--steps", type=steps, help="of training (default: the size's)")
    parser.add_argument("--no-force", action="store_true", help="do not learn from the wrench")
    add_seed(parser)
    add_json(parser)


def execute(arguments: Namespace) -> None:
    """Read, train and report."""
    require_training_libraries()
    from copilot_core.files.outputs import require_unused
    from copilot_core.task_file import load_task
    from copilot_data.mapping.topic_map import load_map
    from sim_training.imitation.dataset import read_demonstrations
    from sim_training.imitation.imitate import imitate
    from sim_training.imitation.recipe import load_recipe

    require_unused(out := arguments.out)
    recipe, cameras = load_recipe(arguments.size), list(dict.fromkeys(arguments.cameras))
    if arguments.steps:
        given = {"steps": arguments.steps}
        recipe = recipe.model_copy(
            update=given | {"vision": recipe.vision.model_copy(update=given)}
        )
    task = load_task(arguments.task) if arguments.task else None
    bags = chosen_bags(arguments, task.name if task else None)
    task = task or task_of(bags)
    senses: dict[str, Any] = {"cameras": cameras, "uses_force": not arguments.no_force}
    topic_map = load_map(arguments.map)
    shown = read_demonstrations(bags, topic_map, size=recipe.vision.size, say=say, **senses)
    try:
        policy = imitate(shown, task, recipe, out, seed=arguments.seed, say=say, **senses)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("run the same command to carry on.") from None

    report = policy.manifest.training | {"out": str(out)}
    if arguments.json:
        return print_json(report)
    print(
        "Trained for {steps:,} steps on {episodes} episode(s), {frames:,} frames.".format(**report)
    )
    judge = f"Judge it with `teleop-copilot evaluate {out}`. " if task else ""
    print(f"{judge}Let it drive with `teleop-copilot run --policy {out}`.")

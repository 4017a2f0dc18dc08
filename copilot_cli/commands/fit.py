"""Fit a kNN model of the operator to bags, and say how well it predicts. Needs no ROS."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from copilot_cli.options import add_bags, add_json, chosen_episodes
from copilot_cli.printing import print_json, print_table, say
from copilot_core.formatting import with_interval

EXAMPLE = "fit bags/ --out operator/"


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    add_bags(parser, recorded=True)
    parser.add_argument("--out", type=Path, help="a new folder for the surrogate")
    add_json(parser)


def execute(arguments: Namespace) -> None:
    """Fit, save and report."""
    from copilot_core.files.outputs import require_unused, whole_folder
    from surrogate.knn.fit import fit

    if arguments.out:
        require_unused(arguments.out)
    surrogate = fit(chosen_episodes(arguments))
    if arguments.out:
        with whole_folder(arguments.out) as folder:
            surrogate.save(folder)

    about = surrogate.manifest
    for note in about.assumed:
        say(f"assumed: {note}")
    if about.lacks:
        say(f"note: this surrogate predicts, but cannot train a copilot: {about.lacks}")
    if arguments.json:
        print_json(about.model_dump())
        return
    print(
        f"{about.episodes} episodes, {about.seconds:.0f} s. One second ahead, on held-out episodes:"
    )
    rows = [["model", "error, mm [95 % interval]"]]
    for name, error in about.error_mm.items():
        shown = with_interval(error, about.error_mm_interval[name], 1)
        rows.append([name.replace("_", " "), shown])
    print_table(rows)
    if arguments.out:
        print(f"The surrogate is in {arguments.out}.")

"""An evaluation as tables in the terminal."""

from typing import Any

from copilot_cli.printing import print_table
from copilot_core.formatting import figure
from sim_training.evaluation.trust import HEADINGS, trust_rows

_WAYS = ("unassisted", "assisted")
_ENGINES = {"mujoco": "MuJoCo", "drake": "Drake"}
_DIGITS = {"success": 3, "seconds": 1, "peak_force": 1}


def print_report(report: dict[str, Any]) -> None:
    """Print the report for a person."""
    print(
        f"{report['task']} on {report['robot']} ({report['conditions']['name']}) with the force "
        f"sensor {report['sensor']}, simulated in {_ENGINES[report['engine']]}, with simulated "
        "operators. [95 % intervals]"
    )
    groups = report["pilots"] | ({"all": report} if len(report["pilots"]) > 1 else {})
    _print_comparison(["pilot"], [([name], group) for name, group in groups.items()])
    print()
    print_table([HEADINGS, *trust_rows(report)])
    if report["sweep"]:
        print()
        cases = [([case["robot"], case["conditions"]["name"]], case) for case in report["sweep"]]
        _print_comparison(["robot", "conditions"], cases)


def _print_comparison(headings: list[str], groups: list[tuple[list[str], dict[str, Any]]]) -> None:
    rows = [[*headings, "", "trials", "success", "seconds", "peak N", "failures"]]
    for names, group in groups:
        for way in _WAYS:
            summary = group[way]
            causes = ", ".join(f"{n} {cause}" for cause, n in summary["failures"].items() if n)
            figures = [figure(summary, key, places) for key, places in _DIGITS.items()]
            shown = names if way == _WAYS[0] else [""] * len(names)
            rows.append([*shown, way, summary["trials"], *figures, causes])
    print_table(rows)

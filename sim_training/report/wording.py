"""How the report's keys read to a person."""

from typing import Any

from copilot_core.formatting import number
from copilot_core.intervals import difference_interval

WAYS = {"unassisted": "without", "assisted": "with"}
CAUSES = {
    "force": "too much force",
    "drop": "dropped",
    "timeout": "out of time",
    "cross_thread": "cross-threaded",
}


def verdict(report: dict[str, Any]) -> str:
    """Return one sentence on whether the copilot helps, by the 95 % interval of its gain."""
    alone, helped = report["unassisted"], report["assisted"]
    low, high = difference_interval(alone, helped)
    figures = (
        f"{number(helped['success'], 1, ' %', 100)} of the trials succeed with it, and "
        f"{number(alone['success'], 1, ' %', 100)} without"
    )
    if low > 0 or high < 0:
        return f"In simulation, the copilot {'helps' if low > 0 else 'hinders'}: {figures}."
    return f"These simulated trials do not show whether the copilot helps: {figures}."

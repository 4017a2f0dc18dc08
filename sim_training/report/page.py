"""An evaluation as one HTML page, with no script and nothing to fetch."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from copilot_core.formatting import interval, number
from copilot_data.report.markup import templates
from sim_training.evaluation.trust import HEADINGS, trust_rows
from sim_training.report.wording import CAUSES, WAYS, verdict

Summary = dict[str, Any]
_TEMPLATES = templates(Path(__file__).with_name("templates"))


def page(report: Summary, clip: bytes | None, caption: str) -> str:
    """Return the page. Without a clip, `caption` says why there is none."""
    return _TEMPLATES.get_template("evaluation.html").render(
        report=report,
        verdict=verdict(report),
        clip=clip and b64encode(clip).decode(),
        caption=caption,
        ways=WAYS,
        causes=CAUSES,
        check_headings=HEADINGS,
        checks=trust_rows(report, _share),
        sweep=_by_robot(report["sweep"]),
    )


def _share(check: Summary) -> str:
    share = number(check["success"], 1, " %", 100)
    return f"{share} ({interval(check['success_interval'], 1, ' to ', 100)})" if share else "-"


def _by_robot(cases: list[Summary]) -> dict[str | None, list[tuple[str, Summary]]]:
    """Return each robot's cases by name. Where only the robot varies, all are under None."""
    robots: dict[str | None, list[tuple[str, Summary]]] = {}
    for case in cases:
        robots.setdefault(case["robot"], []).append((case["conditions"]["name"], case))
    if cases and len(robots) == len(cases):
        return {None: [(case["robot"], case) for case in cases]}
    return robots

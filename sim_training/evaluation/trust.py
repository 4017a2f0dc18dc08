"""The checks of trust in words, as the terminal and the page both show them."""

from collections.abc import Callable
from typing import Any

from copilot_core.formatting import figure

Summary = dict[str, Any]
HEADINGS = ["check", "without", "with the copilot", "trials with it"]
_FAULTS = {
    "stale": "stale part poses",
    "jumping": "a jumping pose",
    "unfamiliar": "a state far from training",
}


def trust_rows(report: Summary, share: Callable[[Summary], str] | None = None) -> list[list[str]]:
    """Return a row of plain text for each check that was run. `share` writes a check's success."""
    share = share or _share
    alone, helped = report["unassisted"], report["assisted"]

    def both(words: str, key: str, show: Any) -> list[str]:
        return [words, show(alone[key]), show(helped[key]), str(helped[key]["trials"])]

    steps = f"{helped['steps']:,} steps"
    overridden = [f"{way['gripper_overridden']} steps" for way in (alone, helped)]
    disengaged = f"{100 * helped['stood_back']['share']:.2f} %"
    free = helped["free_space"]
    rows = [
        ["the gripper went against the operator", *overridden, steps],
        ["it disengaged in ordinary trials", "", disengaged, steps],
        ["it distrusted the wrench", "", f"{100 * helped['without_force']['share']:.2f} %", steps],
        ["it engaged in free space", "", *(f"{free[key]:,} steps" for key in ("engaged", "steps"))],
    ]
    if "hold_still" not in helped:
        return rows
    rows += [
        both("holding still with the part: most drift", "hold_still", _drift),
        both("holding still with the part: inserted", "hold_still", _carried_on),
        both("holding still with open fingers: most drift", "hold_open", _drift),
        both("holding still with open fingers: grasped", "hold_open", _carried_on),
        both("backing out: got out", "back_out", share),
        both("backing out: seconds", "back_out", lambda check: figure(check, "seconds", 2)),
        both("going elsewhere: farthest from the aim", "go_elsewhere", _drift),
    ]
    switching = helped["switching"]
    speed = f"{switching['fastest_mm_s']:.0f} mm/s"
    rows.append(["switching: the correction's top speed", "", speed, str(switching["trials"])])
    if "setting_down" in helped:
        rows += [
            both("picking up: largest correction", "picking", _most),
            both("setting down: farthest from where it was put", "setting_down", _most),
            both("sliding: largest correction", "sliding", _most),
            both("a fruitless search: longest", "fruitless_search", _most),
        ]
    for key, check in helped["fading"].items():
        faded = f"{check['slowest_seconds']:.2f} s" if check["slowest_seconds"] else "-"
        faded += f", never in {check['never']}" * bool(check["never"])
        rows.append([f"{_FAULTS[key]}: slowest fade", "", faded, str(check["trials"])])
    for mm, check in helped["misplaced_mm"].items():
        words = f"the fixture's pose off by {mm} mm: success"
        rows.append([words, share(alone), share(check), str(check["trials"])])
    if "leaning" in helped:
        rows.append(both("over-reliant operators: success", "leaning", share))
    return rows


def _drift(check: Summary) -> str:
    return f"{check['drift_mm']['max']:.2f} mm" if check["drift_mm"] else "-"


def _most(check: Summary) -> str:
    unit, most = ("mm", check["most_mm"]) if "most_mm" in check else ("s", check["most_seconds"])
    return "-" if most is None else f"{most:.2f} {unit}"


def _carried_on(check: Summary) -> str:
    return str(check["carried_on"])


def _share(check: Summary) -> str:
    return figure(check, "success", 2)

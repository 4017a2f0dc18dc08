"""Table I: every copilot with every pilot."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from copilot_core.bundle import Copilot
from sim_training.experiments.pilots import PILOTS, pilot
from sim_training.experiments.plan import for_copilot, for_pilot
from sim_training.experiments.scoring import run_scored, score
from sim_training.experiments.stages import Stage
from sim_training.experiments.tables import share, table, with_interval
from sim_training.experiments.task_folder import TaskFolder, write_json

COPILOTS = {
    "none": "none",
    "gd_expert": "GD Expert",
    "gd_bc": "GD BC",
    "residual_bc": "Residual BC",
    "fixture": "virtual fixture",
    "published": "paper's problem",
    "ours": "ours",
    "shipped": "ours, as shipped",
}
_PAPER_PILOTS = ("laggy", "noisy", "expert", "bc", "knn")
_PAPER = {  # progression in hundredths, for each of those pilots
    "gear": {
        "none": (97, 92, 99, 84, 87),
        "gd_expert": (96, 95, 94, 94, 95),
        "gd_bc": (63, 65, 62, 63, 66),
        "residual_bc": (96, 91, 98, 70, 86),
        "ours": (99, 96, 98, 97, 100),
    },
    "peg": {
        "none": (94, 91, 99, 71, 85),
        "gd_expert": (89, 91, 90, 89, 90),
        "gd_bc": (56, 56, 53, 52, 55),
        "residual_bc": (44, 44, 44, 40, 46),
        "ours": (92, 92, 93, 83, 99),
    },
    "nut": {
        "none": (49, 24, 61, 3, 16),
        "gd_expert": (24, 25, 28, 34, 27),
        "gd_bc": (0, 0, 1, 1, 0),
        "residual_bc": (0, 0, 0, 0, 2),
        "ours": (65, 69, 74, 21, 81),
    },
}


def stages(lab: TaskFolder) -> dict[str, Stage]:
    """Return a stage for each cell, by the name under which `report` gets its figures."""
    return {
        f"{helper}.{driver}": lab.stage(
            *(f"table1/{helper}.{driver}.json", _cell, helper, driver),
            needs=[*for_pilot(lab, driver), *for_copilot(lab, helper)],
        )
        for helper, driver in product(COPILOTS, lab.size.pilots)
    }


def open_copilot(lab: TaskFolder, name: str) -> Copilot | None:
    """Return one of the experiment's copilots."""
    if name == "none":
        return None
    return Copilot(lab.task if name == "shipped" else lab.folder / "copilots" / name)


def _cell(lab: TaskFolder, helper: str, driver: str, out: Path) -> None:
    setup, factory = pilot(lab, driver)
    trials = run_scored(
        setup, factory, open_copilot(lab, helper), lab.size.trials, lab.draw(driver)
    )
    write_json(out, score(*trials))


def report(figures: dict[str, dict[str, Any]]) -> Iterator[str]:
    """Yield the tables, given each task's cells."""
    for (task, cells), key in product(figures.items(), ("progression", "success")):
        drivers, rows = [driver for driver in PILOTS if f"none.{driver}" in cells], []
        for helper, name in COPILOTS.items():
            row = {driver: with_interval(cells[f"{helper}.{driver}"], key) for driver in drivers}
            for driver, value in zip(_PAPER_PILOTS, _PAPER[task].get(helper, ()), strict=False):
                if key == "progression" and driver in row:
                    row[driver] += f" ({share(value / 100)})"
            rows.append([name, *row.values()])
        what = f"{key} [95 % interval]" + " (published)" * (key == "progression")
        trials = cells[f"none.{drivers[0]}"]["trials"]
        title = f"Table I, {task}: {what}, {trials} trials in each cell"
        yield table(title, ["copilot \\ pilot", *map(PILOTS.__getitem__, drivers)], rows)
        yield verdict(cells, drivers, key) + "\n"


def verdict(cells: dict[str, Any], drivers: list[str], key: str) -> str:
    """Say where another copilot's interval lies wholly above ours."""
    beaten = []
    for driver in drivers:
        intervals = {helper: cells[f"{helper}.{driver}"][f"{key}_interval"] for helper in COPILOTS}
        rivals = [helper for helper, (low, _) in intervals.items() if low > intervals["ours"][1]]
        if better := [COPILOTS[helper] for helper in rivals if helper != "shipped"]:
            beaten.append(f"with the {PILOTS[driver]} pilot, by {' and '.join(better)}")
    return f"Ours is beaten {'; '.join(beaten)}." if beaten else "Ours is best or tied throughout."

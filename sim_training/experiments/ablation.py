"""What does the work? Each piece of our copilot alone, and the whole less one piece."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sim_training.evaluation.intent import probe, summarise_intent
from sim_training.experiments.plan import for_copilot
from sim_training.experiments.scoring import run_scored, score
from sim_training.experiments.stages import Stage
from sim_training.experiments.table1 import open_copilot
from sim_training.experiments.tables import table, with_interval
from sim_training.experiments.task_folder import TaskFolder, write_json

VARIANTS = {
    "none": "no copilot",
    "rules": "the rules alone",
    "spiral": "force relief and a spiral search",
    "teacher_only": "the teacher's loss alone",
    "ppo_only": "PPO alone",
    "ours": "ours",
    "no_force": "no force input",
    "no_calibration": "no calibration",
    "no_intent": "no intent constraints",
}
_TRIALS_PER_PROBE = 10


def stages(lab: TaskFolder) -> dict[str, Stage]:
    """Return a stage for each variant, by the name under which `report` gets its figures."""
    return {
        name: lab.stage(f"ablation/{name}.json", _cell, name, needs=for_copilot(lab, name))
        for name in VARIANTS
    }


def _cell(lab: TaskFolder, name: str, out: Path) -> None:
    who, n = (lab.setup, lab.family("held_out"), open_copilot(lab, name)), lab.size.ablation_trials
    figures = score(*run_scored(*who, n, lab.draw("ablation")))
    changes_of_mind = probe(*who, -(-n // _TRIALS_PER_PROBE), lab.draw("intent"))
    write_json(out, figures | summarise_intent([changes_of_mind]))


def report(figures: dict[str, dict[str, Any]]) -> Iterator[str]:
    """Yield the table, given each task's cells."""
    rows = []
    for task, cells in figures.items():
        for variant, name in VARIANTS.items():
            cell = cells[variant]
            still, back = cell["hold_still"], cell["back_out"]
            drift = f"{still['drift_mm']['mean']:.1f}" if still["drift_mm"] else "-"
            carried_on = f"{still['carried_on']} of {still['trials']}"
            backs_out = f"{with_interval(back)} of {back['trials']}"
            force = f"{cell['peak_force']:.1f}"
            rows.append([task, name, with_interval(cell), force, drift, carried_on, backs_out])
    head = ["task", "copilot", "success", "peak force, N", "drift when held still, mm"]
    title = f"Ablation: held-out operators, {cell['trials']} trials in each row [95 % interval]"
    yield table(title, [*head, "went in by itself", "backs out"], rows)

"""Running experiments into a folder, from wherever the last run there stopped."""

import fcntl
import os
import platform
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from copilot_core.errors import UserError
from copilot_core.files.config import Config, load_config, read_mapping
from copilot_core.files.outputs import require_unused, whole_file
from sim_training.experiments.size import Size
from sim_training.experiments.stages import Stage, in_order, run_stages
from sim_training.experiments.task_folder import TaskFolder, write_json
from sim_training.imitation.recipe import Recipe, load_recipe

RECORD = "experiment.json"


class Record(Config):
    """What a folder's stages were made with, and how long they took."""

    version: int = 1
    size: Size
    imitation: Recipe
    seed: int
    seconds: dict[str, float] = {}  # of processor time, for each stage


def run_experiments(
    names: Sequence[str],
    size: Size,
    seed: int,
    out: Path,
    cores: int,
    say: Callable[[str], object] = lambda line: None,
) -> dict[str, dict[str, Any]]:
    """Return each experiment's figures and tables, and write them as NAME.json and NAME.md.

    Args:
        names: Modules of this package that have `stages` and `report`.
        size: How large they are.
        seed: Of every draw.
        out: A new folder, or one from a run with this size and seed. Experiments share stages.
        cores: How many stages run at once.
        say: Is told as each ends.
    """
    modules = {name: import_module(f"{__package__}.{name}") for name in names}
    labs = [TaskFolder(out.resolve() / task, task, size, seed) for task in size.tasks]
    plans = {name: {lab.task: m.stages(lab) for lab in labs} for name, m in modules.items()}
    needed = {
        name: in_order([stage for cells in plan.values() for stage in cells.values()])
        for name, plan in plans.items()
    }
    stages = in_order([stage for each in needed.values() for stage in each])
    # What others wait for goes first, so that no core is left idle at the end.
    awaited = {need.out for stage in stages for need in stage.needs}
    stages.sort(key=lambda stage: stage.out not in awaited)

    def key(stage: Stage) -> str:
        return str(stage.out.relative_to(out.resolve()))

    with _opened(
        out, Record(size=size, imitation=load_recipe(size.imitation), seed=seed)
    ) as record:
        done = sum(stage.out.exists() for stage in stages)
        say(f"{done} of {len(stages)} stages are done in {out}")
        for number, (stage, seconds) in enumerate(run_stages(stages, cores), done + 1):
            record.seconds[key(stage)] = round(seconds, 1)
            write_json(out / RECORD, record.model_dump())
            say(f"[{number}/{len(stages)}] {key(stage)}, {seconds:.0f} s")

        results = {}
        for name, plan in plans.items():
            figures = {
                task: {cell: read_mapping(stage.out) for cell, stage in cells.items()}
                for task, cells in plan.items()
            }
            minutes = sum(record.seconds.get(key(stage), 0) for stage in needed[name]) / 60
            text = "\n".join([*modules[name].report(figures), _footer(size.robot, minutes)])
            result = {"version": 1, "seed": seed, "core_minutes": round(minutes, 1)}
            write_json(out / f"{name}.json", result | {"figures": figures})
            with whole_file(out / f"{name}.md") as scratch:
                scratch.write_text(text)
            results[name] = result | {"figures": figures, "markdown": text}
        return results


@contextmanager
def _opened(out: Path, wanted: Record) -> Iterator[Record]:
    """Take the folder for this run alone, and clear away what a killed one left half made."""
    if not (out / RECORD).is_file():
        require_unused(out)
        write_json(out / RECORD, wanted.model_dump())
    record = load_config(Record, out / RECORD)
    if (record.size, record.imitation, record.seed) != (wanted.size, wanted.imitation, wanted.seed):
        raise UserError(
            f"{out} was begun with another size or seed: repeat those, or change --out."
        )
    handle = os.open(out, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"another experiment is running in {out}: wait for it.") from None
        for task in record.size.tasks:
            for scratch in (*out.glob(f"{task}/.*.tmp"), *out.glob(f"{task}/*/.*.tmp")):
                shutil.rmtree(scratch)
        yield record
    finally:
        os.close(handle)


def _footer(robot: str, minutes: float) -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return (
        f"Simulated pilots, on the simulated robot {robot}. With all that it needs, this took "
        f"{minutes:.0f} minutes of one core ({models[0] if models else platform.machine()}).\n"
    )

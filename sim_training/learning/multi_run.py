"""Several training runs, one after another or on a cluster, each into a folder of its own."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from copilot_core.bundle import MANIFEST, Copilot, Manifest
from copilot_core.errors import UserError
from copilot_core.files.outputs import require_unused, whole_folder
from sim_training.checking.recorded import as_recorded
from sim_training.fan_out import Files, JobRunner, here, pack, unpack
from sim_training.learning.train import Options, train
from sim_training.rig import Setup
from surrogate.knn.model import Surrogate


class Run(NamedTuple):
    """What `train` takes for one copilot."""

    surrogate: Surrogate
    setup: Setup
    options: Options

    @property
    def name(self) -> str:
        """Its folder's: TASK-seedN."""
        return re.sub(r"[^\w-]+", "_", f"{self.setup.task.name}-seed{self.options.seed}")


def train_many(
    runs: Sequence[Run],
    out: Path,
    spread: JobRunner = here,
    say: Callable[[str], object] = lambda line: None,
) -> dict[Path, Manifest]:
    """Train each run into `out`/TASK-seedN, but for those that are there already."""
    if (out / MANIFEST).exists():
        raise UserError(f"{out} is a copilot already: choose another --out, or move it away.")
    folders = {out / run.name: run for run in runs}
    if len(folders) < len(runs):
        raise UserError("two of the tasks have one name: change `name` in one of their files.")
    return train_into(folders, spread, say)


def train_into(
    runs: dict[Path, Run], spread: JobRunner, say: Callable[[str], object]
) -> dict[Path, Manifest]:
    """Train each run into its folder, where the bundle appears whole, and return the manifests.

    Here, an interrupted run carries on from its checkpoint. On a cluster it starts again.
    """
    left = {folder: run for folder, run in runs.items() if not _finished(folder, run)}
    for folder in runs:
        if folder not in left:
            say(f"{folder} is finished already")
    if spread is here:
        for number, (folder, run) in enumerate(left.items(), 1):
            say(f"training {folder}, {number} of {len(left)}")
            train(run.surrogate, run.setup, folder, run.options, say)
    elif left:
        say(f"training {len(left)} copilot(s) on the cluster")
        for folder, files in zip(left, spread(_bundle, list(left.values())), strict=True):
            with whole_folder(folder) as scratch:
                unpack(files, scratch)
            say(f"{folder} has arrived")
    return {folder: Copilot(folder).manifest for folder in runs}


def _finished(folder: Path, run: Run) -> bool:
    """Return whether the folder holds this run's bundle. Refuse one that holds anything else."""
    if not (folder / MANIFEST).is_file():
        require_unused(folder)
        return False
    there, options, task = Copilot(folder).manifest, run.options, run.setup.task
    start = options.start and options.start.manifest.policy_sha256
    bags = run.surrogate.manifest.source_bags
    same = {
        "task": there.task in (task, as_recorded(task, run.surrogate, lambda line: None)),
        "bags": sorted(there.source_bags.values()) == sorted(bags.values()),
        "seed": there.training.get("seed") == options.seed,
        "starting copilot": there.training.get("started_from") == start,
        "sensors": there.spec.uses_force == options.uses_force,
        "robot": there.spec.compliance == run.setup.robot.effective,
        "steps": there.training.get("steps", 0) >= (options.steps or 0),
    }
    if differing := [key for key, agrees in same.items() if not agrees]:
        raise UserError(
            f"{folder} holds a copilot that differs in its {differing[0]}: choose another --out, "
            "or move it away."
        )
    return True


def _bundle(surrogate: Surrogate, setup: Setup, options: Options) -> Files:
    with TemporaryDirectory() as scratch:
        train(surrogate, setup, out := Path(scratch, "copilot"), options)
        return pack(out)

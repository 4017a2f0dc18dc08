"""Bags, copilots and trials for `adaptation.py`. Each is made once, and kept in a work folder."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from user_command import command

from copilot_core.bundle import Copilot
from copilot_core.files.outputs import whole_file, whole_folder
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.augmentation.trial_bags import TrialLog
from sim_training.evaluation.trials import pooled, run_trials, summarise
from sim_training.rig import Rig, Setup
from surrogate.pilots import find_pilots

_EPOCH = 1_700_000_000 * 10**9
_BATCH = 8  # episodes that are simulated together for bags


def _name(copilot: Copilot | None) -> str:
    return copilot.manifest.policy_sha256[:12] if copilot else "alone"


class Bench:
    """One task on the floating gripper."""

    def __init__(self, task: str, work: Path, trials: int, seed: int) -> None:
        self.task, self.trials, self.seed = task, trials, seed
        self.setup = Setup(load_task(task), load_robot("gripper"))
        self._work = work / f"{self.setup.task.name}-seed-{seed}"

    def kept(self, name: str, measure: Callable[[], Any]) -> Any:
        """Return a result, measuring it unless an earlier run did."""
        path = self._work / f"{name}.json"
        if not path.exists():
            result = json.dumps(measure())
            with whole_file(path) as scratch:
                scratch.write_text(result)
        return json.loads(path.read_text())

    def bags(self, family: str, minutes: float, copilot: str = "") -> Path:
        """Return a folder of whole episodes, about that long in all, shared among a family."""
        helper = Copilot(copilot) if copilot else None
        folder = self._work / f"bags-{family}-{minutes:g}-{_name(helper)}"
        if folder.exists():
            return folder
        pilots = find_pilots(family, self.setup.task)
        with whole_folder(folder) as scratch:
            for number, (name, pilot) in enumerate(pilots.items()):
                labels = {"operator": name.replace("_leaning", ""), "copilot": Path(copilot).name}
                left, episode = 60 * minutes / len(pilots), 0
                while left > 0:
                    if episode % _BATCH == 0:
                        seed = 10**6 * (self.seed + 1) + 10**3 * number + episode
                        log = TrialLog(Rig(self.setup, pilot, _BATCH, seed), helper).run()
                    log.write(episode % _BATCH, scratch, _EPOCH + episode * 10**11, labels)
                    left, episode = left - log.seconds(episode % _BATCH), episode + 1
        return folder

    def train(self, bags: Path, steps: int, start: str = "") -> dict[str, Any]:
        """Run `train` as a user would. Return its report, and the core-seconds that it took."""
        name = f"copilot-{bags.name.removeprefix('bags-')}-{steps}{'-refit' * bool(start)}"
        out = self._work / name

        def run() -> dict[str, Any]:
            words = ["train", bags, "--task", self.task, "--out", out, "--steps", steps]
            words += ["--seed", self.seed, *(("--from", start) if start else ())]
            before = os.times()
            report = command(*words)
            spent = sum(os.times()[2:4]) - sum(before[2:4])
            return {**report, "core_seconds": round(spent, 1)}

        return dict(self.kept(name, run))

    def judge(self, family: str, copilot: str = "") -> dict[str, Any]:
        """Return a summary of a family's trials. Every copilot meets the same scenes and errors."""
        helper = Copilot(copilot) if copilot else None

        def run() -> dict[str, Any]:
            pilots = find_pilots(family, self.setup.task).values()
            each = -(-self.trials // len(pilots))
            groups = [
                run_trials(self.setup, pilot, helper, each, 100 * self.seed + number)
                for number, pilot in enumerate(pilots)
            ]
            return summarise(pooled(groups))

        return dict(self.kept(f"trials-{family}-{_name(helper)}-{self.trials}", run))

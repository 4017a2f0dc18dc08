"""One task's corner of an experiment's folder."""

import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from copilot_core.files.outputs import whole_file
from copilot_core.pilot import PilotFactory
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.experiments.size import Size, TaskName
from sim_training.experiments.stages import Stage
from sim_training.rig import Setup
from surrogate.mixed_pilots import MixedPilots
from surrogate.pilots import find_pilots


@dataclass(frozen=True)
class TaskFolder:
    """What every stage is told."""

    folder: Path
    task: TaskName
    size: Size
    seed: int

    @property
    def setup(self) -> Setup:
        """The task, on the size's robot."""
        return Setup(load_task(self.task), load_robot(self.size.robot), threads=1)

    def family(self, name: str) -> PilotFactory:
        """Return a family of simulated operators, who share the trials equally."""
        return partial(MixedPilots, list(find_pilots(name, self.setup.task).values()))

    def draw(self, purpose: str) -> int:
        """Return a seed, so that nothing is judged in the scenes that it learned from."""
        return zlib.crc32(f"{self.seed} {purpose}".encode())

    def stage(
        self,
        name: str,
        make: Callable[..., object],
        *arguments: object,
        needs: Sequence[Stage] = (),
    ) -> Stage:
        """Return the stage that calls `make(self, *arguments, out)`."""
        return Stage(self.folder / name, partial(make, self, *arguments), needs)


def write_json(out: Path, content: dict[str, Any]) -> None:
    """Write a stage's figures."""
    with whole_file(out) as scratch:
        scratch.write_text(json.dumps(content, indent=1, allow_nan=False) + "\n")

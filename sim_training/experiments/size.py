"""How large the experiments are: one YAML file of `config/experiments`."""

from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, PositiveInt, model_validator

from copilot_core.files.config import Config, load_config
from copilot_core.files.paths import find_preset

TaskName = Literal["gear", "peg", "nut"]
PilotName = Literal["laggy", "noisy", "expert", "bc", "knn", "replay", "held_out"]
Several = Annotated[int, Field(ge=2)]


class Size(Config):
    """`config/experiments/small.yaml` explains the keys."""

    version: int = 1
    tasks: Annotated[tuple[TaskName, ...], Field(min_length=1)]
    robot: str = "gripper"
    imitation: str
    recorded_seconds: Annotated[float, Field(ge=30, le=3600)]
    steps: dict[TaskName, PositiveInt]
    rollouts: PositiveInt
    tuning_rounds: PositiveInt
    tuning_trials: Several
    pilots: Annotated[tuple[PilotName, ...], Field(min_length=1)] = get_args(PilotName)
    trials: Several
    ablation_trials: Several
    attempts: PositiveInt
    policy_trials: Several
    from_images: tuple[TaskName, ...]

    @model_validator(mode="after")
    def _covers_its_tasks(self) -> Self:
        if missing := [task for task in self.tasks if task not in self.steps]:
            raise ValueError(f"steps has no entry for {missing[0]}: add one.")
        return self


def load_size(name: str | Path) -> Size:
    """Return a shipped size by name, or the user's by path."""
    return load_config(Size, find_preset("experiments", "size", name))

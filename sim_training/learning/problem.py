"""The copilot's learning problem, set up from names, for learners other than our own."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from copilot_core.arrays import Array
from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_core.files.paths import presets
from copilot_core.policy_step import (
    ACTION_SIZE,
    Inputs,
    Memory,
    PolicySpec,
    apply_action,
    observe,
    spec_for,
)
from copilot_core.robot import load_robot
from copilot_core.task import Task
from copilot_core.task_file import load_task
from sim_training.evaluation.trials import pooled, run_trials, summarise
from sim_training.learning.env import WARM_UP_TRIALS, TrainingEnv
from sim_training.rig import Setup
from surrogate.knn.model import SURROGATE_FOLDER, Surrogate, is_surrogate, load_surrogate
from surrogate.pilots import find_pilots

Policy = Callable[[Array], Array]  # from (n, OBSERVATION_SIZE) to (n, ACTION_SIZE)


class Problem:
    """A task, a floating gripper, and an operator to train against."""

    def __init__(
        self,
        task: str | Path = "peg",
        surrogate: str | Path | None = None,
        robot: str | Path = "gripper",
        uses_force: bool = True,
        threads: int = 0,
    ) -> None:
        """Read the files.

        Args:
            task: A shipped task or a YAML file.
            surrogate: A copilot, or a folder made by `fit`. By default, the task's shipped copilot.
            robot: The profile whose gains and limits the gripper gets.
            uses_force: False hides the wrench.
            threads: For physics; 0 takes every core.
        """
        loaded, gripper = load_task(task), load_robot(robot).floating()
        self._setup, self._operator = Setup(loaded, gripper, threads=threads), surrogate
        self.spec = spec_for(loaded, gripper, uses_force=uses_force)

    @cached_property
    def surrogate(self) -> Surrogate:
        """The operator of the training trials."""
        return _surrogate(self._operator, self._setup.task)

    def environment(self, n: int, seed: int) -> TrainingEnv:
        """Return n new training trials."""
        setup = replace(self._setup, starts=self.surrogate.starts)
        start_states = self._start_states if n < WARM_UP_TRIALS else None
        return TrainingEnv(setup, self.surrogate, self.spec, n, seed, start_states)

    def judge(
        self, policy: Policy | None, trials: int = 1000, seed: int = 0, pilot: str = "held_out"
    ) -> dict[str, Any]:
        """Return success, time and peak force in whole trials; with no policy, the unassisted."""
        pilots = find_pilots(pilot, self._setup.task).values()
        assistant = PolicyAssistant(policy, self.spec) if policy else None
        shares = map(len, np.array_split(np.arange(trials), len(pilots)))
        seeds = np.random.SeedSequence(seed).generate_state(len(pilots)).tolist()
        groups = zip(pilots, shares, seeds, strict=True)
        ended = [run_trials(self._setup, who, assistant, n, draw) for who, n, draw in groups if n]
        return summarise(pooled(ended))

    @cached_property
    def _start_states(self) -> Array:
        return self.environment(WARM_UP_TRIALS, seed=0).start_states.states


class PolicyAssistant:
    """Any function from observations to actions, under a copilot's engagement rules and bounds."""

    def __init__(self, policy: Policy, spec: PolicySpec) -> None:
        self._policy, self._spec = policy, spec

    def step(self, inputs: Inputs, memory: Memory) -> Memory:
        """Run one policy step."""
        observed = observe(inputs, memory, self._spec)
        seen = observed.observation.astype(np.float32)
        return apply_action(observed, as_actions(self._policy(seen), len(seen)), self._spec)


def as_actions(actions: Array, n: int) -> Array:
    """Return a learner's actions as ours. Another shape might broadcast, so it is refused."""
    if (shape := np.shape(actions)) != (n, ACTION_SIZE):
        raise UserError(f"the actions have the shape {shape}: give {(n, ACTION_SIZE)}.")
    return np.asarray(actions, float)


def _surrogate(name: str | Path | None, task: Task) -> Surrogate:
    if name is None and task.name not in presets("copilots"):
        raise UserError(f"no surrogate ships for {task.name}: give one as surrogate=FOLDER.")
    folder = Path(name) if name and is_surrogate(Path(name)) else None
    found = load_surrogate(folder or Copilot(name or task.name).folder / SURROGATE_FOLDER)
    if found.manifest.lacks:
        raise UserError(found.manifest.lacks)
    if other := [known for known in found.manifest.tasks if known != task.name]:
        raise UserError(f"the surrogate knows the task {other[0]}: give one of {task.name}.")
    return found

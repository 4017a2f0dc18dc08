"""The copilot's learning problem through the Gymnasium API. Importing this registers it.

Both environments take the keywords of `Problem`.
"""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from copilot_core.arrays import Array
from copilot_core.policy_step import ACTION_SIZE, OBSERVATION_SIZE
from sim_training.learning.env import TrainingEnv
from sim_training.learning.problem import PolicyAssistant, Problem, as_actions
from sim_training.world.judge import Outcome

__all__ = ["ID", "AssistEnv", "AssistVectorEnv", "PolicyAssistant", "Problem"]

ID = "teleop_copilot/Assist-v0"
Info = dict[str, Any]


class AssistEnv(gymnasium.Env[Array, Array]):
    """One trial at a time. The task's time limit is a failure, so nothing is ever truncated."""

    def __init__(self, render_mode: None = None, threads: int = 1, **keywords: Any) -> None:
        self.problem = Problem(threads=threads, **keywords)
        self.observation_space, self.action_space = _spaces()
        self._trials: TrainingEnv | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """Start a new trial."""
        super().reset(seed=seed)
        self._trials = _anew(
            self.problem, self._trials if seed is None else None, 1, self.np_random
        )
        return _row(self._trials, 0)

    def step(self, action: Array) -> tuple[Array, float, bool, bool, Info]:
        """Take one policy step, of 1/15 s."""
        if not (trials := self._trials):
            raise ResetNeeded("call reset before step.")
        (reward,), (outcome,) = trials.step(as_actions(np.asarray(action)[None], 1))
        seen, info = _row(trials, 0)
        if not (ended := bool(outcome != Outcome.RUNNING)):
            trials.restart()  # It replaces nothing, but notes a part that has arrived.
        return seen, float(reward), ended, False, info


class AssistVectorEnv(VectorEnv[Array, Array, Array]):
    """Many trials in one process, stepped together on MuJoCo's threads."""

    metadata = {"autoreset_mode": AutoresetMode.SAME_STEP}

    def __init__(self, num_envs: int = 256, render_mode: None = None, **keywords: Any) -> None:
        self.problem, self.num_envs = Problem(**keywords), num_envs
        self.single_observation_space, self.single_action_space = spaces = _spaces()
        self.observation_space, self.action_space = (batch_space(s, num_envs) for s in spaces)
        self._trials: TrainingEnv | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """Start new trials."""
        super().reset(seed=seed)
        old = self._trials if seed is None else None
        self._trials = _anew(self.problem, old, self.num_envs, self.np_random)
        return _rows(self._trials)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        """Take one policy step in every trial, and replace those that end."""
        if not (trials := self._trials):
            raise ResetNeeded("call reset before step.")
        reward, outcome = trials.step(as_actions(actions, self.num_envs))
        ended, final = outcome != Outcome.RUNNING, Info()
        for row in np.flatnonzero(ended).tolist():
            last, info = _row(trials, row)
            final = self._add_info(final, {"final_obs": last, "final_info": info}, row)
        trials.restart()
        seen, info = _rows(trials)
        return seen, reward, ended, np.zeros_like(ended), info | final


def _spaces() -> tuple[Box, Box]:
    return Box(-5, 5, (OBSERVATION_SIZE,), np.float32), Box(-1, 1, (ACTION_SIZE,), np.float32)


def _anew(
    problem: Problem, trials: TrainingEnv | None, n: int, rng: np.random.Generator
) -> TrainingEnv:
    if trials is None:
        return problem.environment(n, int(rng.integers(2**32)))
    trials.rig.abandon(np.ones(n, bool))
    trials.restart()
    return trials


def _hidden(trials: TrainingEnv) -> Info:
    observations = trials.observations
    critic, teacher_action = (
        observations.critic.astype(np.float32),
        observations.teacher_action.astype(np.float32),
    )
    return {"critic": critic, "hint": teacher_action, "active": observations.active.copy()}


def _rows(trials: TrainingEnv) -> tuple[Array, Info]:
    info = _hidden(trials)
    masks = {f"_{key}": np.ones(trials.n, bool) for key in info}
    return trials.observations.actor.astype(np.float32), info | masks


def _row(trials: TrainingEnv, row: int) -> tuple[Array, Info]:
    info = {key: values[row] for key, values in _hidden(trials).items()}
    if outcome := Outcome(trials.rig.cell.judge.outcome[row]):
        info |= {"is_success": outcome == Outcome.SUCCESS, "outcome": outcome.name.lower()}
    return trials.observations.actor[row].astype(np.float32), info


gymnasium.register(
    ID, entry_point=f"{__name__}:AssistEnv", vector_entry_point=f"{__name__}:AssistVectorEnv"
)

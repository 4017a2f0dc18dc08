"""The learning problem with the published observation, reward and bounds. It runs on a CPU."""

from functools import partial
from types import SimpleNamespace

import numpy as np

from copilot_core.arrays import Array, norm
from copilot_core.baselines import published
from copilot_core.baselines.always_on import SCALE
from copilot_core.geometry import to_matrix
from copilot_core.pilot import PilotFactory
from copilot_core.policy_step import Inputs, Memory, PolicySpec, observe
from sim_training.evaluation.trials import run_to_end
from sim_training.learning.env import CRITIC_SIZE, EnvSpec, TrainingEnv
from sim_training.rig import Rig, Setup
from sim_training.world.judge import Outcome
from surrogate.knn.model import Surrogate
from surrogate.knn.pilot import KnnPilot

_MEASURED = 16  # unassisted trials that give the observation's scales
_LEAST_DEVIATION = 1e-3
_RESIDUAL_DEVIATION = 0.2  # of its bounds
_ALIGNED = 0.005  # m
_REWARD_UNIT = 10.0  # The critic's learning rate suits returns of a few units.


class PublishedEnv(TrainingEnv):
    """The action always counts. The teacher acts only where our copilot would be engaged."""

    style = EnvSpec(published.SIZE, published.SIZE + CRITIC_SIZE, 0.995, 0.95, 0.1, 0.2)

    def __init__(
        self,
        setup: Setup,
        surrogate: Surrogate,
        spec: PolicySpec,
        n: int,
        seed: int,
        start_states: Array | None = None,
        operator: PilotFactory | None = None,
    ) -> None:
        self.scales = _measure_scales(setup, operator or partial(KnnPilot, surrogate), spec)
        self._last_action = np.zeros((n, 6))
        super().__init__(setup, surrogate, spec, n, seed, start_states, operator)

    def step(self, action: Array) -> tuple[Array, Array]:
        """Apply (n, 6) actions. Return the rewards, and how each trial stands."""
        rig, running, action = self.rig, self.observations.running, np.clip(action, -1, 1)
        rig.memory = published.act(self._memory, action)
        rig.step()
        self._look()

        truth, outcome = rig.cell.truth, rig.cell.judge.outcome + 0
        tilt = np.arccos(np.clip(to_matrix(truth.held.orientation)[:, 2, 2], -1, 1))
        force = np.clip((norm(truth.wrench[:, :3])[:, 0] - 10) / 20, 0, 1)
        aligned = norm((truth.held.position - truth.fixed.position)[:, :2])[:, 0] < _ALIGNED
        effort = (norm(action) + norm(action - self._last_action))[:, 0]
        self._last_action = action
        end = np.where(rig.running, 0.0, np.where(outcome == Outcome.SUCCESS, 30.0, -50.0))
        reward = 0.05 * aligned - 0.1 * effort - tilt - 0.2 * force + end
        return np.where(running, reward / _REWARD_UNIT, 0.0), outcome

    def _look(self) -> None:
        super()._look()
        rig, ours = self.rig, self.observations
        raw, self._memory = published.sense(rig.inputs(), rig.memory, self._observed.memory)
        self._memory = self._memory._replace(failed_check=np.zeros_like(rig.memory.failed_check))
        actor = self.scales(raw)
        teacher_action = np.where(ours.active[:, None], np.clip(self._goal / SCALE, -1, 1), 0.0)
        critic = np.hstack([actor, ours.critic])
        self.observations = ours._replace(
            actor=actor, critic=critic, active=ours.running, teacher_action=teacher_action
        )


def _measure_scales(setup: Setup, pilot: PilotFactory, spec: PolicySpec) -> published.Scales:
    rig, rows = Rig(setup, pilot, _MEASURED, seed=0), []

    def sense(inputs: Inputs, memory: Memory) -> Memory:
        raw, memory = published.sense(inputs, memory, observe(inputs, memory, spec).memory)
        rows.append(raw[rig.running])
        return memory

    run_to_end(rig, SimpleNamespace(step=sense))
    table = np.concatenate(rows)
    deviation = np.maximum(table.std(axis=0), _LEAST_DEVIATION)
    deviation[-6:] = _RESIDUAL_DEVIATION * SCALE
    return published.Scales(mean=table.mean(axis=0).tolist(), deviation=deviation.tolist())

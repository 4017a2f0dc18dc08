"""Proximal policy optimisation, in which the actor learns only from steps where it had a say."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from copilot_core.arrays import Array
from sim_training.learning.env import TrainingEnv
from sim_training.learning.networks import ActorCritic
from sim_training.world.judge import Outcome

ENVIRONMENTS, HORIZON = 256, 12
_GAMMA, _LAMBDA = 0.96, 0.85
_CLIP, _EPOCHS, _MINIBATCHES = 0.2, 4, 4
_HINT, _FINAL_HINT = 1.0, 0.3  # its weight in the loss
_RATE, _FINAL_RATE = 1e-3, 1e-4


class Rollout(NamedTuple):
    """`HORIZON` steps of every environment: (steps, n, ...)."""

    actor: Tensor
    critic: Tensor  # has one more step
    active: Tensor
    hint: Tensor
    action: Tensor
    log_density: Tensor
    reward: Tensor
    outcome: Tensor


def advantages(reward: Tensor, value: Tensor, ended: Tensor) -> Tensor:
    """Return generalised advantages for (steps, n) rewards; `value` has one more row."""
    result, running = torch.zeros_like(reward), torch.zeros_like(reward[0])
    for t in reversed(range(len(reward))):
        goes_on = _GAMMA * ~ended[t]
        running = reward[t] + goes_on * (value[t + 1] + _LAMBDA * running) - value[t]
        result[t] = running
    return result


class Learner:
    """The networks and their optimiser."""

    def __init__(self, seed: int) -> None:
        torch.manual_seed(seed)
        self.nets = ActorCritic()
        self._optimiser = torch.optim.Adam(self.nets.parameters(), _RATE, fused=True)
        self._rollout: Rollout | None = None
        self._thread = ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(1,))

    def iterate(self, env: TrainingEnv, progress: float) -> tuple[int, int, float]:
        """Collect one rollout, and meanwhile learn from the last, on the core that Python leaves.

        Args:
            env: What to step.
            progress: From 0 to 1. It lowers the learning rate and the weight of the hint.

        Returns:
            The trials that succeeded, the trials that ended, and the mean reward per step.
        """
        acting = deepcopy(self.nets)
        noise = torch.randn(HORIZON, env.n, len(acting.log_std))
        self._optimiser.param_groups[0]["lr"] = _RATE + (_FINAL_RATE - _RATE) * progress
        hint_weight = _HINT + (_FINAL_HINT - _HINT) * progress
        learning = self._rollout and self._thread.submit(self._update, self._rollout, hint_weight)
        self._rollout = rollout = _collect(env, acting, noise)
        if learning:
            learning.result()
        ended = int((rollout.outcome != Outcome.RUNNING).sum())
        return int((rollout.outcome == Outcome.SUCCESS).sum()), ended, float(rollout.reward.mean())

    def to_arrays(self) -> dict[str, Array]:
        """Return all that `from_arrays` needs to carry on."""
        arrays = {f"net/{name}": value.numpy() for name, value in self.nets.state_dict().items()}
        for index, moments in self._optimiser.state_dict()["state"].items():
            arrays |= {f"adam/{index}/{name}": value.numpy() for name, value in moments.items()}
        return arrays | {"random": torch.get_rng_state().numpy()}

    def from_arrays(self, arrays: dict[str, Array]) -> None:
        """Carry on from `to_arrays`."""
        tensors = {name: torch.from_numpy(value) for name, value in arrays.items()}
        self.nets.load_state_dict({name: tensors[f"net/{name}"] for name in self.nets.state_dict()})
        optimiser = self._optimiser.state_dict()
        for key, value in tensors.items():
            if key.startswith("adam/"):
                _, index, name = key.split("/")
                optimiser["state"].setdefault(int(index), {})[name] = value
        self._optimiser.load_state_dict(optimiser)
        torch.set_rng_state(tensors["random"])

    def _update(self, rollout: Rollout, hint_weight: float) -> None:
        nets, active = self.nets, rollout.active
        seen, action, hint = rollout.actor[active], rollout.action[active], rollout.hint[active]
        learns = len(seen) >= 8 * _MINIBATCHES
        with torch.no_grad():
            values = nets.critic(rollout.critic)[..., 0]
            advantage = advantages(rollout.reward, values, rollout.outcome != Outcome.RUNNING)
            known, target = rollout.critic[:-1].flatten(0, 1), (advantage + values[:-1]).flatten()
            # The rollout is one update old: clip around the present policy, and reweight to it.
            before = nets.log_density(nets.actor(seen), action)
            advantage = advantage[active]
            if learns:
                advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-6)
                advantage *= (before - rollout.log_density[active]).exp().clamp(max=2)
        for _ in range(_EPOCHS):
            for_critic = torch.randperm(len(known)).tensor_split(_MINIBATCHES)
            for_actor = torch.randperm(len(seen)).tensor_split(_MINIBATCHES)
            for rows, own in zip(for_critic, for_actor, strict=True):
                loss = (nets.critic(known[rows])[:, 0] - target[rows]).square().mean()
                if learns:
                    mean = nets.actor(seen[own])
                    ratio = (nets.log_density(mean, action[own]) - before[own]).exp()
                    clipped = ratio.clamp(1 - _CLIP, 1 + _CLIP)
                    gain = torch.min(ratio * advantage[own], clipped * advantage[own])
                    # Past the action's bounds there is no gradient to bring the mean back.
                    loss = loss - gain.mean() + (mean.abs() - 1).relu().square().mean()
                    loss = loss + hint_weight * (mean[:, :5] - hint[own]).square().sum(-1).mean()
                self._optimiser.zero_grad()
                loss.backward()
                for net in (nets.actor, nets.critic):
                    torch.nn.utils.clip_grad_norm_(net.parameters(), 1.0)
                self._optimiser.step()


@torch.no_grad()
def _collect(env: TrainingEnv, nets: ActorCritic, noise: Tensor) -> Rollout:
    rows = []
    for draw in noise:
        sight = env.sight
        mean = nets.actor(torch.from_numpy(sight.actor).float())
        action = mean + nets.log_std.exp() * draw
        density = nets.log_density(mean, action).numpy()
        rows.append((*sight, action.numpy(), density, *env.step(action.double().numpy())))
    columns = [list(column) for column in zip(*rows, strict=True)]
    columns[1].append(env.sight.critic)
    tensors = (torch.from_numpy(np.stack(column)) for column in columns)
    return Rollout(*(t.float() if t.is_floating_point() else t for t in tensors))

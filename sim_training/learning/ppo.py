"""Proximal policy optimisation, in which the actor learns only from steps where it had a say."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from copilot_core.arrays import Array
from sim_training.learning.env import TrainingEnv
from sim_training.learning.networks import ActorCritic
from sim_training.world.judge import Outcome

ENVIRONMENTS, HORIZON = 160, 16
_GAMMA, _LAMBDA = 0.96, 0.85
_CLIP, _EPOCHS, _MINIBATCHES = 0.2, 5, 4
_HINT, _HINT_UNTIL = 1.0, 0.8  # its weight at first, and the progress at which that reaches 0
_RATE, _FINAL_RATE = 1e-3, 1e-4


class Rollout(NamedTuple):
    """`HORIZON` steps of every environment, flattened."""

    actor: Tensor
    critic: Tensor
    active: Tensor
    hint: Tensor
    action: Tensor
    log_density: Tensor
    advantage: Tensor
    value_target: Tensor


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

    def iterate(self, env: TrainingEnv, progress: float) -> tuple[int, int, float]:
        """Collect one rollout and learn from it. `progress`, from 0 to 1, lowers the rate.

        Returns:
            The trials that succeeded, the trials that ended, and the mean reward per step.
        """
        rollout, reward, outcome = self._collect(env)
        self._optimiser.param_groups[0]["lr"] = _RATE + (_FINAL_RATE - _RATE) * progress
        self._update(rollout, _HINT * max(1 - progress / _HINT_UNTIL, 0))
        ended = int((outcome != Outcome.RUNNING).sum())
        return int((outcome == Outcome.SUCCESS).sum()), ended, float(reward.mean())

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

    @torch.no_grad()
    def _collect(self, env: TrainingEnv) -> tuple[Rollout, Tensor, Tensor]:
        nets, rows = self.nets, []
        for _ in range(HORIZON):
            sight = env.sight
            mean = nets.actor(torch.from_numpy(sight.actor).float())
            action = mean + nets.log_std.exp() * torch.randn_like(mean)
            density = nets.log_density(mean, action).numpy()
            rows.append((*sight, action.numpy(), density, *env.step(action.double().numpy())))
        columns = [torch.from_numpy(np.stack(column)) for column in zip(*rows, strict=True)]
        actor, critic, active, hint, action, log_density, reward, outcome = columns
        seen = torch.cat([critic, torch.from_numpy(env.sight.critic)[None]]).float()
        value = nets.critic(seen)[..., 0]
        advantage = advantages(reward.float(), value, outcome != Outcome.RUNNING)
        target = advantage + value[:-1]
        fields = (
            actor.float(),
            seen[:-1],
            active,
            hint.float(),
            action,
            log_density,
            advantage,
            target,
        )
        return Rollout(*(field.flatten(0, 1) for field in fields)), reward, outcome

    def _update(self, rollout: Rollout, hint_weight: float) -> None:
        nets, acted = self.nets, rollout.active.nonzero()[:, 0]
        learns = len(acted) >= 8 * _MINIBATCHES
        chosen = rollout.advantage[acted]
        advantage = (
            (rollout.advantage - chosen.mean()) / (chosen.std() + 1e-6) if learns else chosen
        )
        for _ in range(_EPOCHS):
            for_critic = torch.randperm(len(rollout.active)).tensor_split(_MINIBATCHES)
            for_actor = acted[torch.randperm(len(acted))].tensor_split(_MINIBATCHES)
            for rows, own in zip(for_critic, for_actor, strict=True):
                value = nets.critic(rollout.critic[rows])[:, 0]
                loss = ((value - rollout.value_target[rows]) ** 2).mean()
                if learns:
                    mean = nets.actor(rollout.actor[own])
                    density = nets.log_density(mean, rollout.action[own])
                    ratio = (density - rollout.log_density[own]).exp()
                    clipped = ratio.clamp(1 - _CLIP, 1 + _CLIP)
                    gain = torch.min(ratio * advantage[own], clipped * advantage[own])
                    # Past the action's bounds there is no gradient to bring the mean back.
                    loss = loss - gain.mean() + (mean.abs() - 1).relu().square().mean()
                    loss = loss + hint_weight * (mean - rollout.hint[own]).square().sum(-1).mean()
                self._optimiser.zero_grad()
                loss.backward()
                for net in (nets.actor, nets.critic):
                    torch.nn.utils.clip_grad_norm_(net.parameters(), 1.0)
                self._optimiser.step()

"""Proximal policy optimisation, in which the actor learns only from steps where it acted."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from typing import NamedTuple

import torch
from torch import Tensor

from copilot_core.arrays import Array, to_numpy
from copilot_core.errors import UserError
from copilot_core.policy.input_checks import WATCHED
from sim_training.learning.env import EnvSpec, TrainingEnv
from sim_training.learning.networks import ActorCritic
from sim_training.learning.rollout import Rollout, collect
from sim_training.learning.tensors import from_arrays, to_arrays
from sim_training.world.judge import Outcome

ENVIRONMENTS, HORIZON = 256, 8
_CLIP, _EPOCHS, _MINIBATCHES = 0.2, 4, 6
_RATE, _REFIT_RATE, _FINAL_RATE = 3e-3, 1e-3, 1e-4
_OVERFLOW = 30.0  # log of a ratio of densities. One of 89 would turn every weight into NaN.
_FAR = 2.0  # times a rollout's usual largest size, beyond which a state is far from training


class Iteration(NamedTuple):
    """What one rollout held."""

    steps: int
    successes: int
    trials: int  # that ended
    reward: float  # per step


def advantages(
    reward: Tensor, value: Tensor, ended: Tensor, style: EnvSpec = TrainingEnv.style
) -> Tensor:
    """Return generalised advantages for (steps, n) rewards; `value` has one more row."""
    result, running = torch.zeros_like(reward), torch.zeros_like(reward[0])
    for t in reversed(range(len(reward))):
        goes_on = style.discount * ~ended[t]
        running = reward[t] + goes_on * (value[t + 1] + style.trace * running) - value[t]
        result[t] = running
    return result


class Learner:
    """The networks and their optimiser."""

    def __init__(
        self,
        seed: int,
        device: str | torch.device = "cpu",
        refits: bool = False,
        style: EnvSpec = TrainingEnv.style,
    ) -> None:
        """One that `refits` is given a good policy, and takes smaller steps."""
        self._rate, self._style = _REFIT_RATE if refits else _RATE, style
        torch.manual_seed(seed)
        self.nets = ActorCritic(style).to(device)
        self._optimiser = torch.optim.Adam(self.nets.parameters(), _RATE, fused=True)
        self._rollout: Rollout | None = None
        self._largest = torch.zeros(len(WATCHED) + 1)  # summed over rollouts, then their count
        self._thread = ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(1,))

    def iterate(self, env: TrainingEnv, progress: float) -> Iteration:
        """Collect one rollout, and meanwhile learn from the last, on the core that Python leaves.

        Args:
            env: What to step.
            progress: From 0 to 1. It lowers the learning rate and the weight of the teacher loss.
        """
        acting = deepcopy(self.nets)
        noise = torch.randn(HORIZON, env.n, len(acting.log_std)).to(acting.log_std.device)
        self._optimiser.param_groups[0]["lr"] = self._rate + (_FINAL_RATE - self._rate) * progress
        first, last = self._style.teaching
        teacher_weight = first + (last - first) * progress
        learning = self._rollout and self._thread.submit(
            self._update, self._rollout, teacher_weight
        )
        self._rollout = rollout = collect(env, acting, noise)
        if learning:
            learning.result()
            if not self.nets.log_std.isfinite().all():
                raise UserError("the training diverged: give another --seed, and another --out.")
        if len(sizes := rollout.sizes[rollout.active]) > rollout.active.numel() // 10:
            self._largest += torch.cat([sizes.amax(0).cpu(), torch.ones(1)])
        outcome, reward = rollout.outcome[rollout.running], rollout.reward[rollout.running]
        successes, ended = outcome == Outcome.SUCCESS, outcome != Outcome.RUNNING
        return Iteration(len(outcome), int(successes.sum()), int(ended.sum()), float(reward.mean()))

    def familiar(self) -> dict[str, float]:
        """Return the sizes beyond which a state is far from those that were learned from."""
        *sums, count = self._largest.tolist()
        sizes = zip(WATCHED, sums, strict=True)
        return {name: round(_FAR * total / count, 5) for name, total in sizes if total}

    def to_arrays(self) -> dict[str, Array]:
        """Return all that `from_arrays` needs to carry on."""
        return to_arrays(self.nets, self._optimiser) | {"largest": to_numpy(self._largest)}

    def from_arrays(self, arrays: dict[str, Array]) -> None:
        """Carry on from `to_arrays`."""
        from_arrays(self.nets, self._optimiser, arrays)
        self._largest = torch.from_numpy(arrays["largest"])

    def _update(self, rollout: Rollout, teacher_weight: float) -> None:
        nets, active, running = self.nets, rollout.active, rollout.running
        seen, action, teacher_action = (
            rollout.actor[active],
            rollout.action[active],
            rollout.teacher_action[active],
        )
        learns = len(seen) >= 8 * _MINIBATCHES
        with torch.no_grad():
            values = nets.critic(rollout.critic)[..., 0]
            ended = rollout.outcome != Outcome.RUNNING
            advantage = advantages(rollout.reward, values, ended, self._style)
            known, target = rollout.critic[:-1][running], (advantage + values[:-1])[running]
            # The rollout is one update old: clip around the present policy, and reweight to it.
            before = nets.log_density(nets.actor(seen), action)
            advantage = advantage[active]
            if learns:
                advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-6)
                advantage *= (before - rollout.log_density[active]).exp().clamp(max=2)
        for _ in range(_EPOCHS):
            for_critic = torch.randperm(len(known)).to(known.device).tensor_split(_MINIBATCHES)
            for_actor = torch.randperm(len(seen)).to(known.device).tensor_split(_MINIBATCHES)
            for rows, own in zip(for_critic, for_actor, strict=True):
                loss = (nets.critic(known[rows])[:, 0] - target[rows]).square().mean()
                if learns:
                    mean = nets.actor(seen[own])
                    change = nets.log_density(mean, action[own]) - before[own]
                    ratio = change.clamp(max=_OVERFLOW).exp()
                    clipped = ratio.clamp(1 - _CLIP, 1 + _CLIP)
                    gain = torch.min(ratio * advantage[own], clipped * advantage[own])
                    loss = loss - self._style.reinforces * gain.mean()
                    # Past the action's bounds there is no gradient to bring the mean back.
                    loss = loss + (mean.abs() - 1).relu().square().mean()
                    missed = mean[:, : teacher_action.shape[1]] - teacher_action[own]
                    loss = loss + teacher_weight * missed.square().sum(-1).mean()
                self._optimiser.zero_grad()
                loss.backward()
                for net in (nets.actor, nets.critic):
                    torch.nn.utils.clip_grad_norm_(net.parameters(), 1.0, foreach=True)
                self._optimiser.step()

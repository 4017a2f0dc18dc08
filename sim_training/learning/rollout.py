"""Stepping the environments with a policy, and keeping what is needed to learn from that."""

from typing import NamedTuple

import torch
from torch import Tensor

from copilot_core.arrays import on_host
from sim_training.learning.env import TrainingEnv
from sim_training.learning.networks import ActorCritic

_RESTART_EVERY = 4  # steps, on a CPU. A device restarts only between rollouts, and so never waits.


class Rollout(NamedTuple):
    """Some steps of every environment: (steps, n, ...). The first fields are a `Sight`'s."""

    actor: Tensor
    critic: Tensor  # has one more step
    active: Tensor
    teacher_action: Tensor
    running: Tensor
    sizes: Tensor
    action: Tensor
    log_density: Tensor
    reward: Tensor
    outcome: Tensor


@torch.no_grad()
def collect(env: TrainingEnv, nets: ActorCritic, noise: Tensor) -> Rollout:
    """Take one step for each row of (steps, n, 6) exploration noise. Ended trials then restart."""
    rows, host, spread = [], on_host(env.rig.like), nets.log_std.exp()
    for step, draw in enumerate(noise, 1):
        observations = env.observations
        mean = nets.actor(torch.as_tensor(observations.actor, dtype=torch.float32))
        action = mean + spread * draw
        result = env.step(action.double().numpy() if host else action)
        rows.append((*observations, action, nets.log_density(mean, action), *result))
        if step == len(noise) or (host and step % _RESTART_EVERY == 0):
            env.restart()
    columns = [list(column) for column in zip(*rows, strict=True)]
    columns[1].append(env.observations.critic)
    tensors = (torch.stack([torch.as_tensor(row) for row in column]) for column in columns)
    return Rollout(*(t.float() if t.is_floating_point() else t for t in tensors))

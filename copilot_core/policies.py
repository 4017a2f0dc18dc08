"""Whatever `--policy` names: a folder made by `imitate`, a LeRobot checkpoint, or module:Class."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np

from copilot_core import cameras as session
from copilot_core.command import Command
from copilot_core.diffusion.driver import Camera, Driver
from copilot_core.diffusion.features import Senses
from copilot_core.diffusion.policy import MANIFEST, Policy, is_policy
from copilot_core.errors import UserError
from copilot_core.external.client import ExternalPolicy
from copilot_core.pilot import Pilot
from copilot_core.task import Task

_CHECKPOINTS = (".", "pretrained_model", "checkpoints/last/pretrained_model")


class PolicyDriver(Pilot, Protocol):
    """A policy at the controls."""

    command: Command  # its last


class AnyPolicy(Protocol):
    """A policy that is ready to drive."""

    senses: Senses

    def driver(
        self, n: int, rng: np.random.Generator, camera: Camera | None = None, live: bool = False
    ) -> PolicyDriver:
        """Return its pilot for n robots."""


class OwnPolicy:
    """One of our diffusion policies, as an `AnyPolicy`."""

    def __init__(self, policy: Policy) -> None:
        self._policy, self.senses = policy, policy.senses

    def driver(
        self, n: int, rng: np.random.Generator, camera: Camera | None = None, live: bool = False
    ) -> PolicyDriver:
        """Return its pilot for n robots."""
        return Driver(self._policy, n, rng, camera)


def external_name(name: str) -> str | None:
    """Return the checkpoint's own folder, or module:Class; None if `name` is neither."""
    for folder in (Path(name).expanduser() / inside for inside in _CHECKPOINTS):
        if (folder / "config.json").is_file() and (folder / "model.safetensors").is_file():
            return str(folder.resolve())
    module, colon, attribute = name.partition(":")
    words = [*module.split("."), attribute]
    return name if colon and all(word.isidentifier() for word in words) else None


@contextmanager
def open_policy(name: str, python: str, task: Task) -> Iterator[AnyPolicy]:
    """Yield the policy, and refuse one of ours that is for another task."""
    if is_policy(name):
        (policy := Policy(name)).require_task(task)
        yield OwnPolicy(policy)
        return
    if not (found := external_name(name)):
        raise UserError(
            f"{name} is not a policy (it has no {MANIFEST} or model.safetensors): give a folder "
            "made by `teleop-copilot imitate` or `lerobot-train`, or module:Class."
        )
    with ExternalPolicy(found, python, task.sentence) as external:
        yield external


def cameras_among(senses: Senses, cameras: list[session.Camera]) -> list[session.Camera]:
    """Return the session's cameras that a policy looks through, and refuse if one is absent."""
    named = {camera.name: camera for camera in cameras}
    if missing := [name for name in senses.cameras if name not in named]:
        raise UserError(f"the policy needs the camera {missing[0]}: add it to --cameras.")
    return [named[name] for name in senses.cameras]

"""A trained copilot on disk, and running it without torch."""

from collections.abc import Callable
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from copilot_core.arrays import Array
from copilot_core.baselines.published import Published, Scales
from copilot_core.baselines.stored import open_tuned
from copilot_core.command import POLICY_RATE, Command
from copilot_core.errors import UserError
from copilot_core.files.config import Config, load_config
from copilot_core.files.networks import Network
from copilot_core.files.paths import presets
from copilot_core.files.size_limits import NETWORK_BYTES, read_up_to
from copilot_core.one_robot import POSE, SIX
from copilot_core.policy.observation import FIRST_LAYOUT, width
from copilot_core.policy_step import (
    OBSERVATION_LAYOUT,
    Assistant,
    Inputs,
    Memory,
    PolicySpec,
    apply_action,
    fresh_memory,
    observe,
    spec_for,
)
from copilot_core.robot import Compliance, RobotProfile
from copilot_core.task import ANY, Task
from copilot_core.tracing import traced

MANIFEST, POLICY = "manifest.json", "policy.onnx"
CRITIC = "critic.npz"  # only for training on from a bundle
ALWAYS_ON = "is made for comparisons: it can move the arm while the operator holds still."


class Manifest(Config):
    """What a bundle says about itself."""

    version: int = 2
    kind: Literal["residual", "published", "guided", "fixture"] = "residual"  # ours, or a baseline
    task: Task
    rate: int = POLICY_RATE
    observation_layout: tuple[str, ...] = OBSERVATION_LAYOUT
    spec: PolicySpec
    trained_gains: dict[str, tuple[float, float]]  # the least and the most of each, in training
    policy_sha256: str
    scales: Scales | None = None  # of the kind `published`
    source_bags: dict[str, str] = {}  # name: SHA-256 of its storage files
    training: dict[str, Any] = {}
    evaluation: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _migrate(cls, data: Any) -> Any:
        """Version 1 gave one share by which all gains were varied."""
        if not isinstance(data, dict) or "gain_spread" not in data:
            return data
        data = dict(data)
        try:
            gains = Compliance(**data["spec"]["compliance"])
            return data | {"trained_gains": gains_within(gains, data.pop("gain_spread"))}
        except (KeyError, TypeError) as error:
            raise ValueError("spec.compliance is damaged: copy the bundle again.") from error


def gains_within(gains: Compliance, share: float) -> dict[str, tuple[float, float]]:
    """Return `Manifest.trained_gains` for gains that were varied by a share."""
    return {name: (value * (1 - share), value * (1 + share)) for name, value in gains}


class Copilot:
    """A bundle, checked and ready to run. It can be sent to a computer that lacks its folder."""

    def __init__(self, name: str | Path) -> None:
        """Open the bundle in the folder `name`, or else the shipped one of that name."""
        self.folder = _find(name)
        self.manifest = load_config(Manifest, self.folder / MANIFEST)
        self.spec = self.manifest.spec
        if self.manifest.rate != POLICY_RATE:
            raise UserError(
                f"{name} runs at {self.manifest.rate} Hz, not {POLICY_RATE} Hz: train it again."
            )
        layout = self.manifest.observation_layout
        if layout not in (FIRST_LAYOUT, OBSERVATION_LAYOUT):
            raise UserError(f"{name} expects another observation layout: train it again.")
        self.columns = width(layout)  # of the observation, that the network takes
        manifest, critic = self.manifest, self.folder / CRITIC
        self.critic = read_up_to(critic, NETWORK_BYTES) if critic.is_file() else b""
        self.policy = b""
        if manifest.kind in ("residual", "published"):
            self._network = Network(self.folder / POLICY, manifest.policy_sha256, NETWORK_BYTES)
            self.policy = self._network.content
        self._baseline = self._open_baseline()

    def _open_baseline(self) -> Assistant | None:
        manifest = self.manifest
        if manifest.kind in ("fixture", "guided"):
            return open_tuned(manifest.kind, self.folder, manifest.policy_sha256, self.spec)
        if manifest.kind == "residual":
            return None
        if not manifest.scales:
            raise UserError(f"{self.folder / MANIFEST} has no scales: copy the bundle again.")
        return Published(self.infer, manifest.scales, self.spec)

    @property
    def reads_opening(self) -> bool:
        """Whether its `Inputs` must have the gripper's measured opening."""
        return self.manifest.kind in ("published", "guided")

    @property
    def uses_engagement_rules(self) -> bool:
        """Whether the engagement rules keep the operator in charge of it."""
        return self.manifest.kind in ("residual", "fixture") and self.spec.keeps_intent

    def working_on(self, task: Task, robot: RobotProfile) -> Self:
        """Return this copilot under the rules and bounds of `task`, whichever it trained with."""
        spec = spec_for(task, robot, self.spec.uses_poses)
        changes = {key: getattr(spec, key) for key in ("assistance", "compliance", "symmetry")}
        changes["action_bounds"] = self.manifest.spec.assistance
        return self.under(self.spec.model_copy(update=changes))

    def under(self, spec: PolicySpec) -> Self:
        """Return the same network with another spec."""
        other = copy(self)
        other.spec = spec
        other._baseline = other._open_baseline()
        return other

    def untrained_parts(self, task: Task) -> list[str]:
        """Return a warning if the task's parts are not those that it trained on."""
        trained = self.manifest.task
        cure = "it keeps to this task's bounds, but may help less: train it on this task."
        if trained.name == ANY:
            return []
        if trained.name != task.name:
            return [f"the copilot trained on {trained.name}, not {task.name}; {cure}"]
        changed = ", ".join(key for key, new in task.parts if new != getattr(trained.parts, key))
        return [f"the copilot trained on parts of other {changed}; {cure}"] if changed else []

    def untrained_gains(self, compliance: Compliance) -> list[str]:
        """Return a warning for each controller gain outside the range that training covered."""
        return [
            f"the robot's {name} is {value:g}, but the copilot trained on {ends[0]:.3g} to "
            f"{ends[1]:.4g}: train it with this robot profile."
            for name, value in compliance
            if (ends := self.manifest.trained_gains.get(name))
            and not ends[0] - 1e-9 <= value <= ends[1] + 1e-9
        ]

    def infer(self, observation: Array) -> Array:
        """Return the network's (n, 6) actions."""
        seen = observation[:, : self.columns].astype(np.float32)
        return self._network(observation=seen).astype(np.float64)

    def step(self, inputs: Inputs, memory: Memory) -> Memory:
        """Run one policy step. The result's `residual` is the new correction."""
        if self._baseline:
            return self._baseline.step(inputs, memory)
        observed = observe(inputs, memory, self.spec)
        return apply_action(observed, self.infer(observed.observation), self.spec)

    def for_one_robot(self) -> Callable[[Inputs, Memory], Memory]:
        """Return `step` for a batch of one, ten times as fast. Making it takes 0.1 s."""
        if self._baseline:
            return self.step
        inputs = Inputs(Command(POSE, SIX[:, :1]), POSE, SIX, POSE, POSE)
        before = traced(partial(observe, spec=self.spec), inputs, memory := fresh_memory(inputs))
        after = traced(partial(apply_action, spec=self.spec), before(inputs, memory), SIX)

        def step(inputs: Inputs, memory: Memory) -> Memory:
            observed = before(inputs, memory)
            action = self.infer(observed.observation)
            return after(observed._replace(heeded=observed.heeded > 0), action)

        return step


def shipped_for(task: Task) -> str:
    """Return the name of the shipped copilot that suits a task best."""
    return task.name if task.name in presets("copilots") else ANY


def needs_part_poses(name: str | Path) -> bool:
    """Return whether a copilot reads the parts' poses, without loading its network."""
    return load_config(Manifest, _find(name) / MANIFEST).spec.uses_poses


def _find(name: str | Path) -> Path:
    folder, shipped = Path(name).expanduser(), presets("copilots")
    if (folder / MANIFEST).is_file():
        return folder
    if str(name) in shipped:
        return shipped[str(name)]
    raise UserError(
        f"{name} is not a copilot (it has no {MANIFEST}): give a folder made by "
        f"`teleop-copilot train`, or a shipped one ({', '.join(shipped)})."
    )

"""A trained copilot on disk, and running it without torch."""

import hashlib
from pathlib import Path
from typing import Any, Literal

import numpy as np

from copilot_core.arrays import Array
from copilot_core.command import POLICY_RATE
from copilot_core.config import Config, load_config
from copilot_core.errors import UserError, first_line
from copilot_core.paths import presets
from copilot_core.policy_step import (
    OBSERVATION_LAYOUT,
    Inputs,
    Memory,
    PolicySpec,
    apply_action,
    observe,
)
from copilot_core.robot import Compliance
from copilot_core.sizes import NETWORK_BYTES, read_up_to
from copilot_core.task import Task

MANIFEST, POLICY = "manifest.json", "policy.onnx"
CRITIC = "critic.npz"  # only for training on from a bundle


class Manifest(Config):
    """What a bundle says about itself."""

    version: int = 1
    kind: Literal["residual"] = "residual"
    task: Task
    rate: int = POLICY_RATE
    observation_layout: tuple[str, ...] = OBSERVATION_LAYOUT
    spec: PolicySpec
    gain_spread: float  # controller gains were varied by this share in training
    policy_sha256: str
    source_bags: dict[str, str] = {}  # name: SHA-256 of its storage files
    training: dict[str, Any] = {}
    evaluation: dict[str, Any] = {}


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
        if self.manifest.observation_layout != OBSERVATION_LAYOUT:
            raise UserError(f"{name} expects another observation layout: train it again.")
        policy = self.folder / POLICY
        self.policy, self.critic = (
            read_up_to(file, NETWORK_BYTES) if file.is_file() else b""
            for file in (policy, self.folder / CRITIC)
        )
        if hashlib.sha256(self.policy).hexdigest() != self.manifest.policy_sha256:
            raise UserError(f"{policy} is missing or damaged: copy the bundle again, or retrain.")
        self._open()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_session": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()

    def _open(self) -> None:
        import onnxruntime  # Slow to import, and commands that run no copilot need none of it.

        model, policy = self.policy, self.folder / POLICY
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise UserError(f"{policy} does not load ({first_line(error)}): retrain.") from error

    def require_task(self, task: Task) -> None:
        """Refuse a task that this copilot was not trained for."""
        trained = self.manifest.task
        if trained.name != task.name:
            raise UserError(
                f"{self.folder} is a copilot for {trained.name}, not {task.name}: "
                f"train one for {task.name}, or change the task."
            )
        if trained.parts.kind != task.parts.kind:
            raise UserError(f"{self.folder} knows another kind of part: train it on this task.")

    def untrained_gains(self, compliance: Compliance) -> list[str]:
        """Return a warning for each controller gain outside the range that training covered."""
        spread = self.manifest.gain_spread
        return [
            f"the robot's {name} is {value:g}, but the copilot trained on {trained:g} "
            f"+- {spread:.0%}: train it with this robot profile."
            for (name, value), (_, trained) in zip(compliance, self.spec.compliance, strict=True)
            if abs(value / trained - 1) > spread + 1e-9
        ]

    def infer(self, observation: Array) -> Array:
        """Return the network's (n, 6) actions."""
        feed = {"observation": observation.astype(np.float32)}
        return self._session.run(None, feed)[0].astype(np.float64)

    def step(self, inputs: Inputs, memory: Memory) -> Memory:
        """Run one policy step. The result's `residual` is the new correction."""
        observed = observe(inputs, memory, self.spec)
        return apply_action(observed, self.infer(observed.observation), self.spec)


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

"""A trained diffusion policy on disk, and asking it for actions."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import PositiveInt

from copilot_core.arrays import Array
from copilot_core.diffusion.features import ACTION_SIZE, Moment, Senses, to_state
from copilot_core.diffusion.schedule import sample
from copilot_core.errors import UserError
from copilot_core.files.config import Config, load_config
from copilot_core.files.networks import Network
from copilot_core.files.size_limits import POLICY_BYTES
from copilot_core.task import Task

MANIFEST, ENCODER, DENOISER = "policy.json", "encoder.onnx", "denoiser.onnx"


class PolicyManifest(Config):
    """What a policy says about itself."""

    version: int = 1
    kind: Literal["diffusion"] = "diffusion"
    task: Task | None  # None where the bags name no task that has a model
    senses: Senses
    horizon: PositiveInt  # actions that it plans
    executed: PositiveInt  # of those, before it looks again
    encoder_sha256: str
    denoiser_sha256: str
    training: dict[str, Any] = {}


def is_policy(name: str | Path) -> bool:
    """Return whether `name` is a folder made by `imitate`."""
    return (Path(name).expanduser() / MANIFEST).is_file()


class Policy:
    """A policy's folder, checked and ready to run."""

    def __init__(self, name: str | Path) -> None:
        if not is_policy(name):
            raise UserError(
                f"{name} is not a policy (it has no {MANIFEST}): give a folder made by "
                "`teleop-copilot imitate`."
            )
        self.folder = folder = Path(name).expanduser()
        self.manifest = about = load_config(PolicyManifest, folder / MANIFEST)
        self.senses = about.senses
        if about.executed > about.horizon:
            raise UserError(f"{folder / MANIFEST}: executed is over the horizon: lower it.")
        self._encoder = Network(folder / ENCODER, about.encoder_sha256, POLICY_BYTES)
        self._denoiser = Network(folder / DENOISER, about.denoiser_sha256, POLICY_BYTES)

    def require_task(self, task: Task) -> None:
        """Refuse a task other than the one that was demonstrated."""
        if (trained := self.manifest.task) and trained.name != task.name:
            raise UserError(
                f"{self.folder} is a policy for {trained.name}, not {task.name}: change the task."
            )

    def plan(
        self,
        now: Moment,
        images: Array | None,
        rng: np.random.Generator | None,
        guide: tuple[Array, Array] | None = None,
    ) -> Array:
        """Return (n, horizon, 7) actions.

        Args:
            now: The robots.
            images: (n, cameras, height, width, 3) bytes, if it has cameras.
            rng: The source of noise; see `sample`.
            guide: Actions, and the share of the way to them that each denoising step goes.
        """
        state = to_state(now, self.senses).astype(np.float32)
        seen = self._encoder(state=state, **({} if images is None else {"images": images}))
        wish, pull = guide or (0.0, 0.0)

        def estimate(noisy: Array, level: int) -> Array:
            levels = np.full(len(state), level, np.int64)
            clean = self._denoiser(noisy=noisy.astype(np.float32), level=levels, seen=seen)
            clean = np.clip(np.nan_to_num(clean.astype(float)), -1, 1)
            return clean + pull * (wish - clean)

        return sample(estimate, (len(state), self.manifest.horizon, ACTION_SIZE), rng)

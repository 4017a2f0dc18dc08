"""From demonstrations to a policy's folder."""

import hashlib
import math
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import trange

from copilot_core.diffusion.features import Senses
from copilot_core.diffusion.policy import DENOISER, ENCODER, MANIFEST, Policy, PolicyManifest
from copilot_core.errors import UserError
from copilot_core.files.outputs import require_unused, whole_folder
from copilot_core.task import Task
from sim_training.imitation.dataset import Dataset, Demonstration, to_dataset
from sim_training.imitation.networks import Denoiser, Encoder
from sim_training.imitation.recipe import Recipe
from sim_training.learning.checkpoint import Checkpoint
from sim_training.learning.tensors import from_arrays, to_arrays

_LEAST_DEVIATION = 0.01  # An input that hardly varied must not be blown up.
_WARM_UP = 0.03  # share of the steps over which the learning rate rises
_SAVE_EVERY = 20.0  # s


@dataclass
class _Progress:
    steps: int = 0
    seconds: float = 0.0
    loss: float = 0.0  # of late


def imitate(
    demonstrations: Sequence[Demonstration],
    task: Task | None,
    recipe: Recipe,
    out: Path,
    *,
    cameras: Sequence[str] = (),
    uses_force: bool = True,
    true_poses: bool = False,
    seed: int = 0,
    about: dict[str, Any] | None = None,
    say: Callable[[str], object] = lambda line: None,
) -> Policy:
    """Train a policy into the folder `out`, or carry on a run that was interrupted.

    With `cameras`, it sees their images in place of the parts' poses. `about` is kept with it.
    """
    require_unused(out)
    senses = _senses(demonstrations, task, recipe, cameras, uses_force, say)
    senses = senses.model_copy(update={"true_poses": true_poses})
    dataset = to_dataset(demonstrations, senses, recipe.horizon)
    data = hashlib.sha256(dataset.state.tobytes()).hexdigest()
    identity = {"bags": data, "seed": seed, "size": recipe.model_dump()}
    checkpoint = Checkpoint[_Progress](out, identity | {"senses": senses.model_dump()}, _Progress)

    torch.manual_seed(seed)
    state = torch.from_numpy(dataset.state)
    deviation = state.std(0, correction=0).clamp(min=_LEAST_DEVIATION)
    encoder = Encoder(state.mean(0), deviation, len(cameras), recipe)
    denoiser = Denoiser(recipe)
    progress = _learn(encoder, denoiser, dataset, recipe, checkpoint, say)

    training = {"seed": seed, "episodes": len(demonstrations), "frames": len(state)}
    with whole_folder(out) as folder:
        hashes = _write_networks(folder, encoder.cpu(), denoiser.cpu(), dataset)
        manifest = PolicyManifest(
            task=task,
            senses=senses,
            horizon=recipe.horizon,
            executed=recipe.executed,
            encoder_sha256=hashes[0],
            denoiser_sha256=hashes[1],
            training=training | vars(progress) | {"size": recipe.model_dump()} | (about or {}),
        )
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n")
    checkpoint.remove()
    return Policy(out)


def _senses(
    demonstrations: Sequence[Demonstration],
    task: Task | None,
    recipe: Recipe,
    cameras: Sequence[str],
    uses_force: bool,
    say: Callable[[str], object],
) -> Senses:
    if not cameras and (blind := sum(shown.parts is None for shown in demonstrations)):
        raise UserError(
            f"{blind} episode(s) lack the two parts' poses: name scene/fixed_pose and "
            "scene/held_pose in --map, or learn from images with --cameras."
        )
    if uses_force and (numb := sum(shown.wrench is None for shown in demonstrations)):
        say(f"note: {numb} episode(s) have no robot/wrench, so the policy goes without force")
        uses_force = False
    return Senses(
        parts=not cameras,
        force=uses_force,
        symmetry=task.parts.symmetry if task else 0,
        cameras=tuple(cameras),
        image_size=recipe.vision.size if cameras else (0, 0),
    )


def _learn(
    encoder: Encoder,
    denoiser: Denoiser,
    dataset: Dataset,
    recipe: Recipe,
    checkpoint: Checkpoint[_Progress],
    say: Callable[[str], object],
) -> _Progress:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    nets = nn.ModuleList([encoder, denoiser]).to(device)
    optimiser = torch.optim.AdamW(nets.parameters(), weight_decay=0.01, fused=True)
    progress = _Progress()
    if saved := checkpoint.load():
        progress = saved[0]
        from_arrays(nets, optimiser, saved[1])
        say(f"carrying on from {progress.steps:,} steps in {checkpoint.folder}")
    size = recipe if dataset.images is None else recipe.vision
    tables = [torch.from_numpy(table) for table in dataset if table is not None]
    began, saved_at = time.monotonic() - progress.seconds, time.monotonic()
    for step in trange(progress.steps, size.steps, desc="imitating", leave=False, disable=None):
        done = (step + 1) / size.steps
        share = min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)
        optimiser.param_groups[0]["lr"] = share * recipe.learning_rate
        rows = torch.randint(len(dataset.state), (size.batch,))
        state, actions, *images = (table[rows].to(device) for table in tables)
        state += recipe.state_noise * encoder.deviation * torch.randn(state.shape).to(device)
        loss = denoiser.loss(actions, encoder(state, *images))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        recent = progress.loss + (loss.item() - progress.loss) / min(step + 1, 100)
        if not math.isfinite(recent):
            checkpoint.remove()
            raise UserError("the training diverged: give a --size with a lower learning_rate.")
        progress = _Progress(step + 1, round(time.monotonic() - began, 1), round(recent, 6))
        if time.monotonic() - saved_at > _SAVE_EVERY:
            checkpoint.save(progress, to_arrays(nets, optimiser))
            saved_at = time.monotonic()
    return progress


def _write_networks(
    folder: Path, encoder: Encoder, denoiser: Denoiser, dataset: Dataset
) -> tuple[str, str]:
    """Write both as ONNX, and return their hashes."""
    state, noisy, *images = (torch.from_numpy(t[[0, 0]]) for t in dataset if t is not None)
    senses = dict(zip(("state", "images"), (state, *images), strict=False))
    level, seen = torch.zeros(2, dtype=torch.int64), encoder(state, *images).detach()
    return (
        _to_onnx(encoder, senses, folder / ENCODER),
        _to_onnx(denoiser, {"noisy": noisy, "level": level, "seen": seen}, folder / DENOISER),
    )


def _to_onnx(net: nn.Module, inputs: dict[str, Tensor], file: Path) -> str:
    names: dict[str, Any] = {"input_names": list(inputs), "output_names": ["output"]}
    batched = {name: {0: "n"} for name in (*inputs, "output")}
    with warnings.catch_warnings(action="ignore"):  # The newer exporter takes many seconds.
        torch.onnx.export(
            net, tuple(inputs.values()), file, dynamic_axes=batched, dynamo=False, **names
        )
    with file.open("rb") as written:
        return hashlib.file_digest(written, "sha256").hexdigest()

"""The networks of a diffusion policy: what encodes the senses, and what denoises the actions."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from copilot_core.diffusion.features import ACTION_SIZE
from copilot_core.diffusion.schedule import LEVELS, SIGNAL
from sim_training.imitation.recipe import Recipe, Vision

_KEYPOINTS = 16
_FAR = 6.0  # standard deviations beyond which an input is clipped


class _ImageBlock(nn.Module):
    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            *(nn.Conv2d(before, after, 3, stride, 1), nn.GroupNorm(4, after), nn.ReLU()),
            *(nn.Conv2d(after, after, 3, 1, 1), nn.GroupNorm(4, after)),
        )
        same = before == after and stride == 1
        self.skip = nn.Identity() if same else nn.Conv2d(before, after, 1, stride)

    def forward(self, image: Tensor) -> Tensor:
        return (self.body(image) + self.skip(image)).relu()


class _ImageEncoder(nn.Module):
    """A ResNet that ends in the places of some keypoints."""

    def __init__(self, vision: Vision) -> None:
        super().__init__()
        first = vision.widths[0]
        layers: list[nn.Module] = [nn.Conv2d(3, first, 7, 2, 3), nn.MaxPool2d(2), nn.ReLU()]
        if vision.patches:
            layers = [nn.Conv2d(3, first, 4, 4), nn.ReLU()]
        for stage, (before, after) in enumerate(pairwise((first, *vision.widths))):
            layers.append(_ImageBlock(before, after, 2 if stage else 1))
            layers += [_ImageBlock(after, after, 1) for _ in range(vision.blocks - 1)]
        self.body = nn.Sequential(*layers, nn.Conv2d(vision.widths[-1], _KEYPOINTS, 1))
        sides = self.body(torch.zeros(1, 3, *vision.size[::-1])).shape[2:]
        grid = torch.cartesian_prod(*(torch.linspace(-2, 2, side) for side in sides))
        self.grid = nn.Buffer(grid)

    def forward(self, image: Tensor) -> Tensor:
        heat = self.body(image.permute(0, 3, 1, 2).float() / 64 - 2)
        return (heat.flatten(2).softmax(-1) @ self.grid).flatten(1)


class Encoder(nn.Module):
    """From a state, and images if there are cameras, to what the denoiser is conditioned on."""

    def __init__(self, mean: Tensor, deviation: Tensor, cameras: int, recipe: Recipe) -> None:
        super().__init__()
        self.mean, self.deviation = nn.Buffer(mean), nn.Buffer(deviation)
        self.eyes = nn.ModuleList(_ImageEncoder(recipe.vision) for _ in range(cameras))
        size, seen = len(mean) + 2 * _KEYPOINTS * cameras, recipe.seen
        self.body = nn.Sequential(nn.Linear(size, seen), nn.SiLU(), nn.Linear(seen, seen))

    def forward(self, state: Tensor, images: Tensor | None = None) -> Tensor:
        """Return (n, recipe.seen) numbers."""
        known = [((state - self.mean) / self.deviation).clamp(-_FAR, _FAR)]
        if images is not None:
            known += [eye(images[:, i]) for i, eye in enumerate(self.eyes)]
        return self.body(torch.cat(known, dim=1))


class _Block(nn.Module):
    """Two layers with FiLM between them, and a way round: over vectors, or along the horizon."""

    def __init__(self, before: int, after: int, seen: int, along: bool) -> None:
        super().__init__()

        def layer(inputs: int) -> nn.Module:
            if not along:
                return nn.Sequential(nn.Linear(inputs, after), nn.LayerNorm(after), nn.SiLU())
            convolution = nn.Conv1d(inputs, after, 5, padding=2)
            return nn.Sequential(convolution, nn.GroupNorm(8, after), nn.Mish())

        self.first, self.second, self._along = layer(before), layer(after), along
        self.film = nn.Linear(seen, 2 * after)
        resize = nn.Conv1d(before, after, 1) if along else nn.Linear(before, after)
        self.skip = nn.Identity() if before == after else resize

    def forward(self, flow: Tensor, condition: Tensor) -> Tensor:
        film = self.film(condition)
        scale, shift = (film[..., None] if self._along else film).chunk(2, dim=1)
        return self.second(self.first(flow) * (1 + scale) + shift) + self.skip(flow)


class _Mlp(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        size = recipe.horizon * ACTION_SIZE
        sizes = pairwise((size, *recipe.widths))
        self.blocks = nn.ModuleList(_Block(*pair, recipe.seen, False) for pair in sizes)
        self.last, self._horizon = nn.Linear(recipe.widths[-1], size), recipe.horizon

    def forward(self, noisy: Tensor, condition: Tensor) -> Tensor:
        flow = noisy.flatten(1)
        for block in self.blocks:
            flow = block(flow, condition)
        return self.last(flow).reshape(-1, self._horizon, ACTION_SIZE)


class _Level(nn.Module):
    """One level of a U-Net, with the narrower ones inside it."""

    def __init__(self, before: int, widths: tuple[int, ...], seen: int) -> None:
        super().__init__()
        own, inner = widths[0], widths[1:]
        self.down = nn.ModuleList(_Block(size, own, seen, True) for size in (before, own))
        self.inner = _Level(own, inner, seen) if inner else None
        if inner:
            self.halve = nn.Conv1d(own, own, 3, 2, 1)
            self.double_ = nn.ConvTranspose1d(inner[0], own, 4, 2, 1)
        joined = 2 * own if inner else own
        self.up = nn.ModuleList(_Block(size, own, seen, True) for size in (joined, own))

    def forward(self, flow: Tensor, condition: Tensor) -> Tensor:
        for block in self.down:
            flow = block(flow, condition)
        if self.inner:
            flow = torch.cat([flow, self.double_(self.inner(self.halve(flow), condition))], dim=1)
        for block in self.up:
            flow = block(flow, condition)
        return flow


class _Unet(nn.Module):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.levels = _Level(ACTION_SIZE, recipe.widths, recipe.seen)
        self.last = nn.Conv1d(recipe.widths[0], ACTION_SIZE, 1)

    def forward(self, noisy: Tensor, condition: Tensor) -> Tensor:
        return self.last(self.levels(noisy.transpose(1, 2), condition)).transpose(1, 2)


class Denoiser(nn.Module):
    """From noisy actions to clean ones, whichever of the two its network predicts."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.body = _Unet(recipe) if recipe.denoiser == "unet" else _Mlp(recipe)
        self._predicts_noise = recipe.predicts == "noise"
        angles = torch.arange(LEVELS)[:, None] * torch.logspace(0, -2, 16)
        self.waves = nn.Buffer(torch.cat([angles.sin(), angles.cos()], dim=1))
        self.level = nn.Linear(self.waves.shape[1], recipe.seen)
        self.signal = nn.Buffer(torch.tensor(SIGNAL, dtype=torch.float32)[:, None, None])

    def forward(self, noisy: Tensor, level: Tensor, seen: Tensor) -> Tensor:
        """Return the (n, horizon, 7) actions that it believes were there before the noise."""
        said, signal = self._say(noisy, level, seen), self.signal[level]
        if self._predicts_noise:
            return (noisy - (1 - signal).sqrt() * said) / signal.sqrt()
        return said

    def loss(self, actions: Tensor, seen: Tensor) -> Tensor:
        """Return its mean squared error on actions that get a random amount of noise."""
        level = torch.randint(LEVELS, (len(actions),)).to(actions.device)
        noise, signal = torch.randn(actions.shape).to(actions.device), self.signal[level]
        said = self._say(signal.sqrt() * actions + (1 - signal).sqrt() * noise, level, seen)
        return (said - (noise if self._predicts_noise else actions)).square().mean()

    def _say(self, noisy: Tensor, level: Tensor, seen: Tensor) -> Tensor:
        return self.body(noisy, silu(seen + self.level(self.waves[level])))

"""A network, its optimiser and torch's source of chance as plain arrays, for a checkpoint."""

import torch

from copilot_core.arrays import Array, to_numpy


def to_arrays(nets: torch.nn.Module, optimiser: torch.optim.Optimizer) -> dict[str, Array]:
    """Return all that `from_arrays` needs to carry on."""
    tensors = {f"net/{name}": value for name, value in nets.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"adam/{index}/{name}": value for name, value in moments.items()}
    tensors["random"] = torch.get_rng_state()
    return {name: to_numpy(value) for name, value in tensors.items()}


def from_arrays(
    nets: torch.nn.Module, optimiser: torch.optim.Optimizer, arrays: dict[str, Array]
) -> None:
    """Carry on from `to_arrays`."""
    tensors = {name: torch.from_numpy(value) for name, value in arrays.items()}
    nets.load_state_dict({name: tensors[f"net/{name}"] for name in nets.state_dict()})
    state = optimiser.state_dict()
    for key, value in tensors.items():
        if key.startswith("adam/"):
            _, index, name = key.split("/")
            state["state"].setdefault(int(index), {})[name] = value
    optimiser.load_state_dict(state)
    torch.set_rng_state(tensors["random"])

"""The actor and the critic, and the actor as ONNX."""

import io
from itertools import pairwise
from zipfile import BadZipFile

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from copilot_core.arrays import to_numpy
from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_core.files.size_limits import read_arrays
from copilot_core.policy_step import ACTION_SIZE
from sim_training.learning.env import EnvSpec, TrainingEnv

_HIDDEN = (128, 128)


def _mlp(inputs: int, outputs: int, last_gain: float) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise((inputs, *_HIDDEN)):
        layers += [nn.Linear(before, after), nn.ELU()]
    last = nn.Linear(_HIDDEN[-1], outputs)
    nn.init.orthogonal_(last.weight, last_gain)
    nn.init.zeros_(last.bias)
    return nn.Sequential(*layers, last)


class ActorCritic(nn.Module):
    """A Gaussian policy that starts by doing nothing, and a critic that sees more than it does."""

    def __init__(self, style: EnvSpec = TrainingEnv.style) -> None:
        super().__init__()
        self._inputs = style.actor_size
        self.actor = _mlp(style.actor_size, ACTION_SIZE, 0.01)
        self.critic = _mlp(style.critic_size, 1, 1.0)
        self.log_std = nn.Parameter(torch.full((ACTION_SIZE,), style.exploration).log())

    def log_density(self, mean: Tensor, action: Tensor) -> Tensor:
        """Return the (n,) log density of actions, up to a constant."""
        return (-0.5 * ((action - mean) / self.log_std.exp()) ** 2 - self.log_std).sum(-1)

    def critic_file(self) -> bytes:
        """Return, as a NumPy archive, what a warm start needs besides the actor."""
        file, state = io.BytesIO(), self.state_dict()
        np.savez(file, **{k: to_numpy(v) for k, v in state.items() if not k.startswith("actor")})
        return file.getvalue()

    def start_from(self, copilot: Copilot) -> None:
        """Take a copilot's actor, and its critic if the bundle has one."""
        if copilot.manifest.kind != "residual":
            raise UserError(f"{copilot.folder} is a baseline: train without --from.")
        state = self.state_dict()
        try:
            for stored in onnx.load_from_string(copilot.policy).graph.initializer:
                kind = stored.name.rstrip("0123456789")
                name = f"actor.{stored.name.removeprefix(kind)}.{kind}"
                state[name] = torch.tensor(numpy_helper.to_array(stored))
            if copilot.critic:
                arrays = read_arrays(io.BytesIO(copilot.critic))
                state |= {name: torch.tensor(values) for name, values in arrays.items()}
            added = self._inputs - copilot.columns  # An older network ignores newer columns.
            for name in ["actor.0.weight"] + ["critic.0.weight"] * bool(copilot.critic):
                seen, hidden = state[name].cpu().tensor_split([copilot.columns], dim=1)
                state[name] = torch.cat([seen, torch.zeros(len(seen), added), hidden], dim=1)
            self.load_state_dict(state)
        except (OSError, ValueError, RuntimeError, EOFError, BadZipFile) as error:
            raise UserError(
                f"{copilot.folder} has a damaged critic, or networks of another shape: "
                "train without --from."
            ) from error

    def to_onnx(self) -> bytes:
        """Return the actor's mean, from `observation` to `action`, as an ONNX model."""
        nodes, weights, flow = [], [], "observation"
        for i, layer in enumerate(self.actor):
            result = "action" if i == len(self.actor) - 1 else f"layer{i}"
            if isinstance(layer, nn.Linear):
                names = [f"weight{i}", f"bias{i}"]
                for name, values in zip(names, (layer.weight, layer.bias), strict=True):
                    weights.append(numpy_helper.from_array(to_numpy(values), name))
                nodes.append(helper.make_node("Gemm", [flow, *names], [result], transB=1))
            else:
                nodes.append(helper.make_node("Elu", [flow], [result]))
            flow = result
        ports = [
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", size])]
            for name, size in (("observation", self._inputs), ("action", ACTION_SIZE))
        ]
        graph = helper.make_graph(nodes, "copilot", ports[0], ports[1], weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        onnx.checker.check_model(model)
        return bytes(model.SerializeToString())

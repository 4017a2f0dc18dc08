"""The program that runs such a policy: `python worker.py POLICY DESCRIPTOR`.

It needs NumPy and nothing of ours, so that any environment can run it. Each message is a NumPy
archive. It first says what the policy reads, and then answers each observation with actions.
"""

import io
import json
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

STATE, WRENCH = "observation.state", "observation.wrench"
PARTS, IMAGES = "observation.environment_state", "observation.images."
Arrays = dict[str, Any]


def send(connection: Connection, arrays: Arrays) -> None:
    """Send named arrays."""
    np.savez(file := io.BytesIO(), **arrays)
    connection.send_bytes(file.getvalue())


def receive(connection: Connection) -> Arrays:
    """Wait for named arrays."""
    return dict(np.load(io.BytesIO(connection.recv_bytes()), allow_pickle=False))


class _OwnClass:
    """A user's class, with an instance for each robot."""

    rate = None

    def __init__(self, name: str) -> None:
        module, _, attribute = name.partition(":")
        self._make = getattr(import_module(module), attribute)
        self._robots = [self._make()]
        self.inputs = getattr(self._robots[0], "inputs", {STATE: (8,)})

    def act(self, seen: Arrays, task: str, reset: bool) -> Any:
        self._robots += [self._make() for _ in seen[STATE][len(self._robots) :]]
        actions = []
        for row, robot in enumerate(self._robots[: len(seen[STATE])]):
            if reset:
                robot.reset()
            actions.append(
                robot.act({key: rows[row] for key, rows in seen.items()} | {"task": task})
            )
        return np.array(actions, float)


class _Checkpoint:
    """A policy that LeRobot trained, with its own steps before and after."""

    def __init__(self, folder: str) -> None:
        self._torch, factory = import_module("torch"), import_module("lerobot.policies.factory")
        config = import_module("lerobot.configs").PreTrainedConfig.from_pretrained(folder)
        if hasattr(config, "pretrained_backbone_weights"):  # The checkpoint has its own.
            config.pretrained_backbone_weights = None
        self._policy = factory.get_policy_class(config.type).from_pretrained(folder, config=config)
        self._before, self._after = factory.make_pre_post_processors(
            config, folder, preprocessor_overrides={"device_processor": {"device": config.device}}
        )
        self.inputs = {
            key: (*feature.shape[1:], 3) if key.startswith(IMAGES) else feature.shape
            for key, feature in config.input_features.items()
        }
        stats: Arrays = next(
            (step.stats for step in self._before.steps if hasattr(step, "stats")), {}
        )
        self._means = {k: np.asarray(stats[k]["mean"]) for k in (STATE, PARTS) if k in stats}
        self.rate = None
        with suppress(OSError, KeyError, TypeError):  # Only its dataset knows, if that is here.
            root = json.loads(Path(folder, "train_config.json").read_bytes())["dataset"]["root"]
            self.rate = json.loads(Path(root, "meta/info.json").read_bytes())["fps"]

    def act(self, seen: Arrays, task: str, reset: bool) -> Any:
        if reset:
            for stage in (self._policy, self._before, self._after):
                stage.reset()
        batch: Arrays = {"task": [task] * len(seen[STATE])}
        for key in self.inputs:
            values = self._torch.from_numpy(self._as_trained(key, seen[key]))
            batch[key] = values.permute(0, 3, 1, 2) / 255 if key.startswith(IMAGES) else values
        with self._torch.inference_mode():
            return self._after(self._policy.select_action(self._before(batch))).cpu().numpy()

    def _as_trained(self, key: str, values: Any) -> Any:
        """Give each quaternion the sign that it had in training."""
        if key in self._means:
            for start in range(3, values.shape[1] - 3, 7):
                turn, usual = values[:, start : start + 4], self._means[key][start : start + 4]
                turn[turn @ usual < 0] *= -1
        return values


def main(name: str, descriptor: str) -> None:
    """Serve until the other end closes."""
    sys.path[0] = str(Path.cwd())
    with Connection(int(descriptor)) as connection, suppress(EOFError, ConnectionError):
        try:
            policy = _Checkpoint(name) if Path(name).is_dir() else _OwnClass(name)
            shapes = {key: list(shape) for key, shape in policy.inputs.items()}
            send(connection, {"about": json.dumps({"inputs": shapes, "rate": policy.rate})})
            while seen := receive(connection):
                task, reset = str(seen.pop("task")), bool(seen.pop("reset"))
                send(connection, {"action": policy.act(seen, task, reset)})
        except (EOFError, ConnectionError):
            raise
        except Exception as error:  # noqa: BLE001 - It is the user's code, and they must hear.
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f" at {Path(place.filename).name}:{place.lineno}" * (place.filename[0] != "<")
            send(connection, {"error": f"{type(error).__name__}{where}: {error}"})


if __name__ == "__main__":
    main(*sys.argv[1:])

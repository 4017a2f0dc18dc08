"""Starting such a policy's process, and driving with it."""

import json
import os
import subprocess
import sys
import time
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, Self

import numpy as np

from copilot_core.arrays import Array, norm
from copilot_core.command import OPEN_ABOVE, POLICY_RATE, Command, clamp_pose, without_residual
from copilot_core.diffusion.driver import Camera
from copilot_core.diffusion.features import Senses
from copilot_core.errors import UserError
from copilot_core.external import worker
from copilot_core.external.worker import IMAGES, PARTS, STATE, WRENCH
from copilot_core.geometry import Pose
from copilot_core.pilot import View

_SIZES = {STATE: [8], WRENCH: [6], PARTS: [14]}
_ACTION = "x, y, z, qx, qy, qz, qw, gripper"
_STEP = (0.25 / POLICY_RATE, 1.5 / POLICY_RATE)  # m and rad by which a command may move in a step
_FARTHEST = 0.15  # m from the tool, beyond which an action is in another frame or unit
_PROMPT, _LATE = 0.02, 1.0  # s that a live step waits for its answer, and that it may then be late


class ExternalPolicy:
    """A user's class or a LeRobot checkpoint. It sees the features of our LeRobot export."""

    def __init__(self, name: str, python: str, sentence: str) -> None:
        """`python` is the interpreter that has its libraries; by default, ours."""
        self.name, self._sentence, (self._pipe, theirs) = name, sentence, Pipe()
        # What a sourced ROS puts on the paths is for our Python alone.
        ours = ("PYTHONPATH", "LD_LIBRARY_PATH") if python else ()
        command = [str(Path(python or sys.executable).expanduser()), worker.__file__, name]
        with theirs:
            try:
                self._process = subprocess.Popen(
                    [*command, str(theirs.fileno())],
                    env={key: value for key, value in os.environ.items() if key not in ours},
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=2,  # Ours may be for JSON.
                    start_new_session=True,  # Ctrl-C is for us. It ends when we do.
                )
            except OSError as error:
                raise UserError(
                    f"cannot run {python} ({error.strerror}): give the path of a Python program."
                ) from error
        self.awaited = False
        self.senses = self._senses(json.loads(str(self.answer()["about"])))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._pipe.close()
        self._process.kill()
        self._process.wait()

    def driver(
        self, n: int, rng: np.random.Generator, camera: Camera | None = None, live: bool = False
    ) -> "ExternalDriver":
        """Return its pilot. A `live` one never waits long for an answer."""
        return ExternalDriver(self, n, camera, live)

    def ask(self, seen: dict[str, Array], reset: bool) -> None:
        """Send an observation."""
        try:
            worker.send(self._pipe, seen | {"task": self._sentence, "reset": reset})
        except OSError as error:
            raise self._ended() from error
        self.awaited = True

    def has_answered(self, seconds: float | None) -> bool:
        """Wait that long for the answer, or with None for ever, and return whether it has come."""
        return self._pipe.poll(seconds)

    def answer(self) -> dict[str, Array]:
        """Return the next message."""
        try:
            message, self.awaited = worker.receive(self._pipe), False
        except (EOFError, OSError) as error:
            raise self._ended() from error
        if "error" not in message:
            return message
        why = " ".join(str(message["error"]).split())[:300]
        cure = "give --policy-python, with its libraries" if "No module" in why else "mend it"
        raise UserError(f"{self.name} failed ({why}): {cure}.")

    def _ended(self) -> UserError:
        return UserError(f"the process of {self.name} has ended: see its message above.")

    def _senses(self, about: dict[str, Any]) -> Senses:
        inputs, images = about["inputs"], {}
        for key, shape in inputs.items():
            if key.startswith(IMAGES) and len(shape) == 3 and not key.endswith("_depth"):
                images[key.removeprefix(IMAGES)] = (shape[1], shape[0])
            elif _SIZES.get(key) != shape:
                known = ", ".join(f"{name} {size}" for name, size in _SIZES.items())
                raise UserError(
                    f"{self.name} reads {key} {shape}, which a session does not give: train it on "
                    f"{known} or colour images, as `export` writes them."
                )
        if len(sizes := set(images.values())) > 1:
            raise UserError(f"{self.name} reads images of several sizes: export with one --size.")
        if about["rate"] not in (None, POLICY_RATE):
            raise UserError(
                f"{self.name} trained at {about['rate']} Hz: train it on a dataset at "
                f"{POLICY_RATE} Hz, at which it will drive."
            )
        read = {"parts": PARTS in inputs, "force": WRENCH in inputs, "cameras": tuple(images)}
        return Senses.model_validate(read | {"image_size": next(iter(sizes), (0, 0))})


class ExternalDriver:
    """A `Pilot` that moves towards each action at a bounded speed. Its robots start together."""

    def __init__(self, policy: ExternalPolicy, n: int, camera: Camera | None, live: bool) -> None:
        self._policy, self._camera, self._live = policy, camera, live
        self._fresh, self._wanted, self._asked_at = True, False, 0.0
        nowhere = Pose(np.zeros((n, 3)), np.tile([0.0, 0, 0, 1], (n, 1)))
        self.command = Command(nowhere, np.ones((n, 1)))

    def reset(self, which: Array, view: View) -> None:
        """Start from where the tool is, and keep whatever the fingers hold."""
        self.command = Command(view.tool, (view.gripper > OPEN_ABOVE).astype(float))
        self._fresh, self._wanted, self._asked_at = True, False, time.monotonic()

    def act(self, view: View) -> Command:
        """Return the next commands. While an answer is awaited, they stay as they are."""
        policy = self._policy
        if not policy.awaited:
            policy.ask(self._observation(view), self._fresh)
            self._fresh, self._wanted, self._asked_at = False, True, time.monotonic()
        if policy.has_answered(_PROMPT if self._live else None):
            actions = policy.answer()["action"]
            if self._wanted:  # Otherwise it answers a question from before the last press.
                self._follow(actions, view)
        elif time.monotonic() - self._asked_at > _LATE:
            raise UserError(f"it has not answered for {_LATE:g} s")
        return self.command

    def _observation(self, view: View) -> dict[str, Array]:
        senses, seen = self._policy.senses, {STATE: np.hstack([*view.tool, view.gripper])}
        seen |= {WRENCH: view.wrench} if senses.force else {}
        seen |= {PARTS: np.hstack([*view.fixed, *view.held])} if senses.parts else {}
        seen = {key: values.astype(np.float32) for key, values in seen.items()}
        if senses.cameras and self._camera:
            images = self._camera(np.arange(len(view.gripper)))
            seen |= {IMAGES + name: images[:, i] for i, name in enumerate(senses.cameras)}
        return seen

    def _follow(self, actions: Array, view: View) -> None:
        if actions.shape != (len(view.gripper), 8) or not np.isfinite(actions).all():
            raise UserError(f"an action is not 8 finite numbers: return {_ACTION}")
        position, turn, gripper = np.split(actions.astype(float), [3, 7], axis=1)
        if (norm(turn) < 0.5).any():
            raise UserError(f"an action's quaternion is near zero: return {_ACTION}")
        if self._live and (away := float(norm(position - view.tool.position).max())) > _FARTHEST:
            raise UserError(f"an action is {away:.2f} m from the tool: return poses, in metres")
        pose = clamp_pose(Pose(position, turn / norm(turn)), self.command.pose, *_STEP)
        near = clamp_pose(pose, without_residual(view.tool, view.residual), *view.lead)
        self.command = Command(near, (gripper > 0.5).astype(float))

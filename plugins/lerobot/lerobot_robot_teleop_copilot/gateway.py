"""The process that joins the session for us, in teleop_copilot's own environment."""

import io
import json
import subprocess
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import numpy as np


class SessionError(ConnectionError):
    """The session cannot be seen, or cannot give what was asked."""


class Gateway:
    """Each request and each answer is a NumPy archive."""

    def __init__(self, python: str, namespace: str, **parameters: str | int) -> None:
        self._pipe, theirs = Pipe()
        command = [str(Path(python).expanduser()), "-m", "copilot_nodes.lerobot_gateway.node"]
        command += ["--ros-args", "-r", f"__ns:=/{namespace.strip('/')}"]
        with theirs:
            for name, value in (parameters | {"descriptor": theirs.fileno()}).items():
                command += ["-p", f"{name}:={json.dumps(value)}"]
            self._process = subprocess.Popen(
                command,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                start_new_session=True,
            )

    def ask(self, **request: Any) -> dict[str, Any]:
        """Return the answer to a request."""
        np.savez(file := io.BytesIO(), **request)
        try:
            self._pipe.send_bytes(file.getvalue())
            answer = dict(np.load(io.BytesIO(self._pipe.recv_bytes()), allow_pickle=False))
        except (EOFError, OSError) as error:
            raise RuntimeError(
                "the gateway has ended: give teleop_copilot's own Python as --robot.python."
            ) from error
        if "error" in answer:
            raise SessionError(str(answer["error"]))
        return answer

    def close(self) -> None:
        """End the process. The session then holds the arm."""
        self._pipe.close()
        self._process.wait()

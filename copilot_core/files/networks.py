"""A stored network: checked against its hash, and run without torch."""

import hashlib
from pathlib import Path
from typing import Any

from copilot_core.arrays import Array
from copilot_core.errors import UserError, first_line
from copilot_core.files.size_limits import read_up_to


class Network:
    """An ONNX file with one output. It can be sent to a computer that lacks the file."""

    def __init__(self, file: Path, sha256: str, most: int) -> None:
        """Refuse a file that is over `most` bytes, or is not the one that the hash is of."""
        self._file = file
        self.content = read_up_to(file, most) if file.is_file() else b""
        if hashlib.sha256(self.content).hexdigest() != sha256:
            raise UserError(f"{file} is missing or damaged: copy the bundle again, or retrain.")
        self._open()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_session": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()

    def __call__(self, **inputs: Array) -> Array:
        """Return the output, given the inputs by name."""
        return self._session.run(None, inputs)[0]

    def _open(self) -> None:
        import onnxruntime  # Slow to import, and commands that run no network need none of it.

        onnxruntime.disable_telemetry_events()
        options, providers = onnxruntime.SessionOptions(), ["CPUExecutionProvider"]
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(self.content, options, providers)
        except Exception as error:  # onnxruntime's errors share no narrower base.
            why = first_line(error)
            raise UserError(f"{self._file} does not load ({why}): retrain.") from error

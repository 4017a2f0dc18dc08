"""Jobs and results as bytes, for a computer that has this package and none of the user's files."""

import hashlib
import io
import pickle
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from copilot_core.errors import UserError, first_line
from copilot_core.files.paths import find_preset, presets
from copilot_core.robot import RobotProfile
from sim_training.rig import Setup

_PACKAGES = ("copilot_core", "copilot_data", "surrogate", "sim_training")


@cache
def versions() -> dict[str, str]:
    """Return what two computers must share. A version number would miss an edited checkout."""
    root, digest = Path(__file__).parents[2], hashlib.sha256()
    sources = [path for name in _PACKAGES for path in sorted((root / name).rglob("*.py"))]
    for path in (*sources, *presets("arms").values()):
        digest.update(path.read_bytes())
    return {"teleop_copilot": digest.hexdigest()[:10], "MuJoCo": version("mujoco")}


def serialize(thing: object, threads: int = 0) -> bytes:
    """Return a job or a result as bytes. Each `Setup` in it gets `threads`."""

    class Wrapper(pickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            if type(part) is Setup:
                return object.__new__, (Setup,), vars(part) | {"threads": threads}
            if isinstance(part, RobotProfile) and part.arm and part.arm not in presets("arms"):
                return _with_arm, (dict(part), find_preset("arms", "arm", part.arm).read_bytes())
            return NotImplemented

    Wrapper(buffer := io.BytesIO()).dump(thing)
    return buffer.getvalue()


def deserialize(serialized: bytes) -> Any:
    """Undo `serialize`. The bytes come from this command's own jobs, never from a file."""
    return pickle.loads(serialized)  # noqa: S301


def work(expected: dict[str, str], serialized: bytes) -> bytes | str:
    """Run one job on a node. Return its wrapped result, or what is wrong there, as one line.

    Other versions of this package call this too, so its name and its arguments must stay.
    """
    for name, wanted in expected.items():
        if (found := versions().get(name)) != wanted:
            return f"it has another version of {name} ({found}, not {wanted}): install this one."
    try:
        function, arguments = deserialize(serialized)
        return serialize(function(*arguments))
    except UserError as error:
        return str(error)
    except ModuleNotFoundError as error:
        return f"its Python has no module {error.name}: install that there."
    except OSError as error:
        return f"{first_line(error)}: check that path, and the space on its disk."


def _with_arm(values: dict[str, Any], content: bytes) -> RobotProfile:
    path = Path(values["arm"])
    if not (path.is_file() and path.read_bytes() == content):
        path = Path(_scratch().name, f"{hashlib.sha256(content).hexdigest()}.yaml")
        path.write_bytes(content)
    return RobotProfile.model_construct(**values).model_copy(update={"arm": str(path)})


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory()

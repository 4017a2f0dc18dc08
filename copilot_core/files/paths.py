"""Where the shipped presets are: in a checkout, a pip install or a colcon install."""

from functools import cache
from pathlib import Path

from copilot_core.errors import UserError, suggest


@cache
def config_dir() -> Path:
    """Return the shipped `config/` folder."""
    package = Path(__file__).resolve().parents[1]
    if (package.parent / "package.xml").exists():
        return package.parent / "config"
    for prefix in package.parents:
        if (shipped := prefix / "share" / "teleop_copilot" / "config").is_dir():
            return shipped
    raise UserError("the shipped config folder is missing: reinstall teleop_copilot.")


def presets(folder: str) -> dict[str, Path]:
    """Return the presets in one folder of `config/`, by name."""
    return {path.stem: path for path in sorted((config_dir() / folder).glob("*"))}


def find_preset(folder: str, what: str, name: str | Path) -> Path:
    """Return the shipped preset called `name`, or the user's YAML file at that path."""
    shipped = presets(folder)
    if str(name) in shipped:
        return shipped[str(name)]
    if Path(name).suffix.lower() in (".yaml", ".yml"):
        return Path(name).expanduser()
    raise UserError(f"there is no {what} {name}. {suggest(str(name), shipped)}")

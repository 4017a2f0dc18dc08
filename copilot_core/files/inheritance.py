"""Presets that name another in `extends`, and take from it every key that they leave out."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from copilot_core.errors import UserError
from copilot_core.files.config import ConfigT, explain, load_config, read_mapping
from copilot_core.files.paths import find_preset

Keys = dict[str, Any]


def load_extending(
    kind: type[ConfigT],
    what: str,
    name: str | Path,
    inherited: Callable[[Keys, Keys, Path], Keys],
    paths: tuple[str, ...] = (),
) -> ConfigT:
    """Return a shipped preset by name, or the user's by path.

    Args:
        kind: What it is read into.
        what: Such as `robot`, whose presets are in `config/robots`.
        name: As the user gave it.
        inherited: Given the base's keys, a file's own and its path, returns those that pass on.
        paths: Keys beside `extends` that may name a YAML file, from the folder of their own.
    """

    def keys(path: Path, heirs: tuple[Path, ...]) -> Keys:
        if path.resolve() in heirs:
            raise UserError(f"{path} extends itself: change its `extends`.")
        own = read_mapping(path)
        for key in ("extends", *paths):
            if isinstance(own.get(key), str) and Path(own[key]).suffix.lower() in (".yaml", ".yml"):
                own[key] = str(path.parent.resolve() / Path(own[key]).expanduser())
        if not isinstance(own.get("extends"), str):
            return own
        base = keys(find_preset(f"{what}s", what, own["extends"]), (*heirs, path.resolve()))
        base = inherited(base, own, path)
        sections = {
            key: base[key] | value
            for key, value in own.items()
            if isinstance(value, dict) and isinstance(base.get(key), dict)
        }
        return base | own | sections

    settings = keys(path := find_preset(f"{what}s", what, name), ())
    if settings.get("version", 1) != 1:
        load_config(kind, path)  # It explains a format that is too new.
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        raise UserError(f"{path}: {explain(error)}") from error

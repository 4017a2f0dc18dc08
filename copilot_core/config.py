"""YAML and JSON files read into typed classes."""

import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from copilot_core.errors import UserError, first_line, suggest

Vector = tuple[float, float, float]


class Config(BaseModel):
    """An immutable, checked section of a file. Unknown keys are errors."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key}. {suggest(str(key), cls.model_fields)}")
        return data


ConfigT = TypeVar("ConfigT", bound=Config)


def read_mapping(path: Path) -> dict[Any, Any]:
    """Return the top-level mapping of a YAML or JSON file. A repeated YAML key is an error."""
    try:
        raw = path.read_bytes()
        data = json.loads(raw) if path.suffix == ".json" else YAML(typ="safe").load(raw)
    except OSError as error:
        raise UserError(f"cannot read {path} ({error.strerror}): check the path.") from error
    except (YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else str(path)
        problem = getattr(error, "problem", None) or first_line(error)
        raise UserError(f"{where} cannot be parsed ({problem}): correct it there.") from error
    if not isinstance(data, dict):
        raise UserError(f"{path} holds no settings: write it as `key: value` lines.")
    return data


def load_config(kind: type[ConfigT], path: Path) -> ConfigT:
    """Read a file into `kind`, whose `version` default is the newest format that it knows."""
    data = read_mapping(path)
    known, found = kind.model_fields["version"].default, data.get("version")
    if isinstance(found, int) and found > known:
        raise UserError(
            f"{path} has format version {found}, and this release reads up to {known}: "
            "upgrade teleop_copilot."
        )
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        raise UserError(f"{path}: {explain(error)}") from error


def explain(error: ValidationError) -> str:
    """Return the first thing wrong with a config, as one sentence."""
    problem = error.errors()[0]
    where = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "missing":
        return f"{where} is missing: add it."
    if problem["type"] == "value_error":
        return (f"in {where}, " if where else "") + problem["msg"].removeprefix("Value error, ")
    return f"{where} is {problem['input']!r:.60}. {problem['msg']}."

"""YAML and JSON files read into typed classes."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from copilot_core.errors import UserError, first_line, suggest
from copilot_core.files.inputs import to_text
from copilot_core.files.size_limits import JSON_BYTES, YAML_BYTES, read_up_to, require_few_values

Vector = tuple[float, float, float]

_DECIMAL_COMMA = re.compile(r"[-+]?[\d.]*\d,\d+(e[-+]?\d+)?", re.I)
_POINT = "Write numbers with a decimal point, and without marks between the thousands."


class Config(BaseModel):
    """An immutable, checked section of a file. Unknown keys are errors.

    `METRES` and `RADIANS` give, by key, the most that makes sense in those units, or in those a
    second. More is taken for millimetres or degrees, and refused.
    """

    METRES: ClassVar[dict[str, float]] = {}
    RADIANS: ClassVar[dict[str, float]] = {}

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _reject_unknown_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key}. {suggest(str(key), cls.model_fields)}")
        return data

    @model_validator(mode="after")
    def _reject_other_units(self) -> Self:
        for limits, ours, theirs in (
            (self.METRES, "metres", "millimetres"),
            (self.RADIANS, "radians", "degrees"),
        ):
            for key, most in limits.items():
                value = getattr(self, key)
                numbers = value if isinstance(value, tuple) else (value or 0,)
                if max(map(abs, numbers)) > most:
                    raise ValueError(
                        f"{key} is {value}, which looks like {theirs}: give it in {ours}, up to "
                        f"{most:g}."
                    )
        return self


ConfigT = TypeVar("ConfigT", bound=Config)


def read_settings(path: Path) -> str:
    """Return the text of a YAML or JSON file. Both formats are Unicode only."""
    try:
        content = read_up_to(path, JSON_BYTES if path.suffix == ".json" else YAML_BYTES)
    except OSError as error:
        raise UserError(f"cannot read {path} ({error.strerror}): check the path.") from error
    if not (found := to_text(content, path)).is_unicode:
        raise UserError(
            f"{path} cannot be parsed, since it is not UTF-8 but {found.encoding} or the like: "
            "save it as UTF-8."
        )
    return found.text


def read_mapping(path: Path) -> dict[Any, Any]:
    """Return the top-level mapping of a YAML or JSON file. A repeated YAML key is an error."""
    text = read_settings(path)
    try:
        data = json.loads(text) if path.suffix == ".json" else YAML(typ="safe").load(text)
    except RecursionError:
        raise UserError(f"{path} is nested too deeply to be settings: check the path.") from None
    except (YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}" if mark else str(path)
        problem = getattr(error, "problem", None) or first_line(error)
        if "\N{NO-BREAK SPACE}" in text:
            problem = f"{problem}; the file has no-break spaces, as text from a web page does"
        raise UserError(f"{where} cannot be parsed ({problem}): correct it there.") from error
    if not isinstance(data, dict):
        raise UserError(f"{path} holds no settings: write it as `key: value` lines.")
    if path.suffix != ".json":
        require_few_values(data, path)
        _refuse_decimal_commas(path, text)
    return data


def _refuse_decimal_commas(path: Path, text: str) -> None:
    """Inside brackets, YAML would silently read `[0,5, 1]` as three numbers."""
    for number, line in enumerate(text.splitlines(), 1):
        bare = re.sub(r"""(^|\s)#.*|"[^"]*"|'[^']*'""", "", line)
        for inside in re.findall(r"(?:^|[:,\[-])\s*[\[{]([^][{}]*)", bare):
            spaced = re.search(r"[,;:]\s", inside)
            if spaced and (found := re.search(r"(?<![\w.])\d+,\d+(?![\w.])", inside)):
                raise UserError(
                    f"{path}, line {number}: {found[0]} may be one number or two. Write a decimal "
                    "point, or a space after the comma."
                )


def load_config(
    kind: type[ConfigT],
    path: Path,
    complete: Callable[[dict[str, Any], Path], dict[str, Any]] = lambda data, path: data,
) -> ConfigT:
    """Read a file into `kind`, whose `version` default is the newest format that it knows.

    `complete` fills in what the file may leave out.
    """
    data = read_mapping(path)
    known, found = kind.model_fields["version"].default, data.get("version")
    if str(found).isdecimal() and int(str(found)) > known:
        raise UserError(
            f"{path} has format version {found}, and this release reads up to {known}: "
            "upgrade teleop_copilot."
        )
    try:
        return kind.model_validate(complete(data, path))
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
    given, cure = problem["input"], f"{problem['msg']}."
    if isinstance(given, str) and _DECIMAL_COMMA.fullmatch(given.strip()):
        cure = _POINT
    elif problem["type"] == "too_long" and all(isinstance(item, int) for item in given):
        cure = f"It has too many items. {_POINT}"
    elif problem["type"] == "string_type" and not isinstance(given, dict | list | None):
        cure = "Put it in quotes, so that it is read as text."
    return f"{where} is {given!r:.60}. {cure}"

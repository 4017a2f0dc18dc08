"""Reading a task's YAML file, in which a lab's own parts may leave most things out."""

from pathlib import Path
from typing import Any

from copilot_core.errors import UserError, suggest
from copilot_core.files.config import load_config
from copilot_core.files.paths import find_preset
from copilot_core.task import Task
from copilot_core.task.own_parts import KINDS


def load_task(name: str | Path) -> Task:
    """Return a shipped task by name, or the user's by path."""
    return load_config(Task, find_preset("tasks", "task", name), _complete)


def _complete(data: dict[str, Any], path: Path) -> dict[str, Any]:
    parts = data.get("parts")
    if not isinstance(parts, dict):
        return data
    if (kind := parts.get("kind")) not in KINDS:
        if "rules" not in data and kind not in ("peg", "gear", "nut"):
            raise UserError(f"{path}: parts.kind is {kind}. {suggest(str(kind), KINDS)}")
        return data
    from copilot_core.task.own_parts.defaults import (
        complete,  # Its mesh libraries are slow to import.
    )

    return complete(data, path)

"""What a study asks of every participant."""

from pathlib import Path
from typing import Annotated

from pydantic import Field, NonNegativeInt

from copilot_core.errors import UserError
from copilot_core.files.config import Config, load_config
from copilot_core.files.paths import find_preset, presets

NO_COPILOT = "none"


class Protocol(Config):
    """One YAML file of `config/studies`."""

    version: int = 1
    methods: dict[str, str] = Field(min_length=2, max_length=8)  # name: copilot, with {task} in it
    tasks: dict[str, Annotated[int, Field(ge=1, le=200)]] = Field(min_length=1, max_length=8)
    warm_up: float = Field(300.0, ge=0, le=3600)  # s
    forms: bool = True
    seed: NonNegativeInt | None = None  # of the orders and scenes; a new study draws one

    def copilot(self, method: str, task: str) -> str:
        """Return a method's copilot for the task of that name, or nothing."""
        given = self.methods[method]
        return "" if given == NO_COPILOT else given.replace("{task}", task)


def load_protocol(name: str, task: str = "", copilot: str = "") -> Protocol:
    """Read a shipped protocol or a file. Its paths become absolute, from the file's folder.

    Args:
        name: Which to read.
        task: Becomes its only task, with that task's trials or else those of its first.
        copilot: Takes the place of its last method's.
    """
    path = find_preset("studies", "protocol", name)
    given, here = load_config(Protocol, path), Path.cwd()

    def absolute(text: str, shipped: str, folder: Path) -> str:
        named = text.lower() in (NO_COPILOT, "{task}", *presets(shipped))
        return text.lower() if named else str((folder / Path(text).expanduser()).resolve())

    methods = {key: absolute(text, "copilots", path.parent) for key, text in given.methods.items()}
    tasks = {absolute(text, "tasks", path.parent): n for text, n in given.tasks.items()}
    if copilot:
        methods[list(methods)[-1]] = absolute(copilot, "copilots", here)
    if task := task and absolute(task, "tasks", here):
        tasks = {task: tasks.get(task, next(iter(tasks.values())))}
    if set(methods.values()) == {NO_COPILOT}:
        raise UserError(f"no method has a copilot in {name}: give one a copilot's folder.")
    return given.model_copy(update={"methods": methods, "tasks": tasks})

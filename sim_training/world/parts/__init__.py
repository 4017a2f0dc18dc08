"""Kinds of part. Each is a module here with a class `Model`, which a task's YAML file names."""

from importlib import import_module
from pkgutil import iter_modules

from copilot_core.errors import UserError, suggest
from copilot_core.task import Task
from sim_training.world.assembly import Parts


def parts_of(task: Task) -> Parts:
    """Return the model of a task's parts."""
    kind, kinds = task.parts.kind, [module.name for module in iter_modules(__path__)]
    if kind not in kinds:
        raise UserError(f"the task {task.name} has the unknown kind {kind}. {suggest(kind, kinds)}")
    model: Parts = import_module(f"{__name__}.{kind}").Model(task)
    return model

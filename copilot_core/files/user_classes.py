"""Loading a user's own class, given as module:Class."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from copilot_core.errors import UserError, first_line


def import_class(what: str, name: str, methods: tuple[str, ...]) -> Any:
    """Return the class, which must have `methods`. `what` is its role, for messages."""
    module, _, attribute = name.partition(":")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # A console script, unlike `python`, does not look here.
    try:
        found = getattr(import_module(module), attribute)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise UserError(
            f"cannot load the {what} {name} ({first_line(error)}): give module:Class, with the "
            "module in this folder or on PYTHONPATH."
        ) from error
    if missing := [method for method in methods if not hasattr(found, method)]:
        raise UserError(f"the {what} {name} has no {missing[0]} method: see docs/evaluating.md.")
    return found

"""How `ros2 run` and `ros2 launch` enter a node."""

import sys
from importlib import import_module

from copilot_core.errors import missing_module
from copilot_nodes.session import BAD_INPUT


def start(name: str) -> None:
    """Run a node, or say that this Python is not the one that has our dependencies."""
    try:
        sys.exit(import_module(f"copilot_nodes.{name}.node").main())
    except ModuleNotFoundError as error:
        print(f"error: {missing_module(error)}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except KeyboardInterrupt:  # while importing; a running node handles the signal itself
        sys.exit(0)

"""Parses the command line, and turns bad input into one line.

A command's module has `EXAMPLE`, `configure(parser)` and `execute(arguments)`. It imports
what is slow only inside `execute`, so that `--help` is quick.
"""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from copilot_core.errors import UserError, missing_module
from copilot_nodes.session import BAD_INPUT

_NAMES = (
    *("demo", "play", "run", "doctor", "calibrate_leader"),
    *("rehearse", "first_run", "accept", "check", "fixtures", "teach", "markers", "hand_eye"),
    *("inspect", "label", "recover", "split", "import_csv"),
    *("fit", "train", "evaluate", "identify", "replay", "augment", "export"),
    *("imitate", "experiment", "study"),
)
COMMANDS = [import_module(f"copilot_cli.{name}") for name in _NAMES]
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See `{self.prog} --help`.")


def make_parser() -> argparse.ArgumentParser:
    """Return the parser of every command."""
    parser = _Parser(
        prog="teleop-copilot",
        description="Train a copilot from your own teleoperation, and run it live in ROS 2.",
        epilog="example: teleop-copilot demo",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        command = commands.add_parser(
            module.__name__.rpartition(".")[2].replace("_", "-"),
            help=module.__doc__,
            description=module.__doc__,
            epilog=f"example:\n  teleop-copilot {module.EXAMPLE}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        module.configure(command)
        command.set_defaults(execute=module.execute)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The cores are for physics.
    for number in (signal.SIGINT, signal.SIGTERM):  # A script's background job ignores SIGINT.
        signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Names need not suit the locale.
    try:
        arguments = make_parser().parse_args(argv)
        return arguments.execute(arguments) or 0
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT
    except ModuleNotFoundError as error:
        print(f"error: {missing_module(error)}", file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:  # as from `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        print(f"error: {error}: check that path, and the space on its disk.", file=sys.stderr)
        return 1
    except KeyboardInterrupt as stop:
        print("\ninterrupted", *stop.args, sep=": ", file=sys.stderr)
        return _INTERRUPTED

"""Parses the command line, and turns bad input into one line.

A command's module has `EXAMPLE`, `configure(parser)` and `execute(arguments)`. It imports
what is slow only inside `execute`, so that `--help` is quick.
"""

import argparse
import io
import os
import shutil
import signal
import sys
import textwrap
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from copilot_core import __version__
from copilot_core.errors import UserError, missing_module
from copilot_core.files.outputs import reserved
from copilot_nodes.session import BAD_INPUT

_GROUPS = {
    "start here": ("play", "demo", "run", "train", "export"),
    "curate recordings": ("inspect", "label", "split", "import_csv", "recover", "replay"),
    "train and judge": ("fit", "evaluate", "identify", "augment", "imitate"),
    "set up a robot": ("doctor", "rehearse", "first_run", "accept", "calibrate_leader"),
    "set up a task": ("check", "fixtures", "teach", "markers", "hand_eye"),
    "do research": ("study", "experiment"),
}
_MODULES = {
    name: import_module(f"copilot_cli.commands.{name}") for g in _GROUPS.values() for name in g
}
COMMANDS = list(_MODULES.values())
_OUTPUTS = ("out", "report")  # the flags that name what a command writes
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See `{self.prog} --help`.")


def _listing() -> str:
    """Return the commands by job, each with what it does."""
    width, lines = min(max(shutil.get_terminal_size().columns - 2, 50), 120), []
    for job, names in _GROUPS.items():
        lines += ["", f"{job}:"]
        for name in names:
            does = (_MODULES[name].__doc__ or "").partition(". ")[0].removesuffix(".") + "."
            first = f"  {name.replace('_', '-'):18}"
            lines += textwrap.wrap(does, width, initial_indent=first, subsequent_indent=" " * 20)
    return "\n".join(lines)


def make_parser() -> argparse.ArgumentParser:
    """Return the parser of every command."""
    parser = _Parser(
        prog="teleop-copilot",
        usage="%(prog)s [--version] COMMAND [--help] ...",
        description="Train a copilot from your own teleoperation, and run it live in ROS 2.\n"
        + _listing(),
        epilog="example: teleop-copilot demo",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(
        prog=parser.prog, required=True, metavar="COMMAND", help=argparse.SUPPRESS
    )
    for module in COMMANDS:
        command = commands.add_parser(
            module.__name__.rpartition(".")[2].replace("_", "-"),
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
        with ExitStack() as stack:
            for flag in _OUTPUTS:
                if isinstance(path := vars(arguments).get(flag), Path):
                    stack.enter_context(reserved(path, f"--{flag}"))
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

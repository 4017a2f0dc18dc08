"""What the drivers that open hardware share: a thread that waits for it, reads it and retries."""

import threading
from importlib import import_module
from pathlib import Path
from typing import Any

from copilot_core.errors import UserError
from copilot_core.files.paths import config_dir
from copilot_nodes.devices.source import Host, Source

SYS, DEV = Path("/sys/class"), Path("/dev")
RETRY = 0.25  # s between attempts to open
WAIT = 0.02  # s that a read may block


class AbsentError(Exception):
    """The hardware cannot be used now. The message names the cause and the cure."""


def library(module: str, package: str) -> Any:
    """Import a driver's library, or say how to get it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise UserError(f"this device needs {package}: run `pip install {package}`.") from error
    except OSError as error:
        raise UserError(f"{package} cannot load its C library ({error}): reinstall it.") from error


def udev_cure() -> str:
    """Return how to let the person at this computer open a SpaceMouse."""
    rule = config_dir() / "udev" / "70-teleop-copilot.rules"
    return (
        f"run `sudo cp {rule} /etc/udev/rules.d/ && sudo udevadm control --reload`, "
        "then plug it in again"
    )


def group_cure(group: str) -> str:
    """Return how to join the group that owns a kind of device."""
    return f"run `sudo usermod -aG {group} $USER`, then log in again"


class Plugged(Source):
    """A subclass writes `serve`, and calls `start` once it is set up."""

    def __init__(self, host: Host, what: str, permission: str) -> None:
        """`what` names the hardware, and `permission` is the cure for not being let open it."""
        super().__init__(host, f"the {what} has stopped reporting: check its cable or its battery")
        self._what, self._permission = what, permission
        self.trouble = f"the {what} is being opened"
        self.closing = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True, name=what)

    def serve(self) -> None:
        """Open the hardware and `put` its reports until `closing`. Raise when it has gone."""
        raise NotImplementedError

    def start(self) -> None:
        """Start looking for the hardware."""
        self._thread.start()

    def close(self) -> None:
        """Let go of the hardware."""
        self.closing.set()
        self._thread.join(2.0)

    def _run(self) -> None:
        try:
            while not self.closing.is_set():
                self.lose(self._attempt())
                self.closing.wait(RETRY)
        finally:  # A lasting report must not outlive the thread that would end it.
            self.lose(f"the {self._what}'s driver has ended: start the session again")

    def _attempt(self) -> str:
        try:
            self.serve()
        except AbsentError as error:
            return str(error)
        except PermissionError as error:
            return f"you may not open {error.filename or 'the ' + self._what}: {self._permission}"
        except FileNotFoundError as error:
            return f"there is no {error.filename}: plug the {self._what} in, or correct that path"
        except OSError as error:
            return f"the {self._what} cannot be read ({error.strerror or error}): plug it in again"
        return f"the {self._what} is closed"

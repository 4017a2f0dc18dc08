"""USB foot pedals, and any other box of buttons that Linux takes for a keyboard."""

from contextlib import closing
from pathlib import Path

from pydantic import Field

from copilot_core.errors import UserError
from copilot_nodes.devices.events import EventSource
from copilot_nodes.devices.source import DriverSettings, Host, Report


class Settings(DriverSettings):
    """Which pedals. They are never searched for, since they look like the real keyboard."""

    path: Path  # such as /dev/input/by-id/NAME-event-kbd
    keys: tuple[str, ...] = Field(("KEY_A", "KEY_B", "KEY_C"), min_length=1)  # buttons 0, 1, ...


class Pedal(EventSource):
    """Takes the device for itself, so that a foot types nothing into the console."""

    def __init__(self, settings: Settings, host: Host) -> None:
        super().__init__(host, "pedal")
        for name in settings.keys:
            if not name.startswith(("KEY_", "BTN_")) or name not in self.codes.ecodes:
                raise UserError(f"there is no key {name}: give Linux's name, such as KEY_B.")
        self._path, self._buttons = settings.path, [self.codes.ecodes[k] for k in settings.keys]
        self.start()

    def serve(self) -> None:
        """Open the pedals, and pass on their events."""
        with closing(self.evdev.InputDevice(self._path)) as device:
            device.grab()
            self.follow(device)

    def report(self) -> Report:
        """Return which pedals are down."""
        return Report(buttons=[code in self.keys for code in self._buttons])


def connect(settings: Settings, host: Host) -> Pedal:
    """Return the source."""
    return Pedal(settings, host)

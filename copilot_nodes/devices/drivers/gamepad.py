"""A gamepad, read directly. Its axes and buttons are numbered as game_controller_node's are."""

from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from copilot_nodes.devices import plugged
from copilot_nodes.devices.events import EventSource
from copilot_nodes.devices.plugged import AbsentError
from copilot_nodes.devices.source import DriverSettings, Host, Report

_KEYS = ("A", "B", "X", "Y", "SELECT", "MODE", "START", "THUMBL", "THUMBR", "TL", "TR")
_PAD = (("UP", "Y", 0), ("DOWN", "Y", 1), ("LEFT", "X", 0), ("RIGHT", "X", 1))  # and the hat's end
_BY_COMPASS = (0x054C, 0x057E)  # Sony's and Nintendo's drivers give the top button X's code.
_SHAKE = 200  # ms, so that it ends by itself if this process does


class Settings(DriverSettings):
    """Which gamepad. By default, the first that is found."""

    path: Path | None = None  # such as /dev/input/by-id/NAME-event-joystick


class Gamepad(EventSource):
    """Axes: left stick, right stick (left and up are positive), then triggers (0 to -1)."""

    def __init__(self, settings: Settings, host: Host) -> None:
        super().__init__(host, "gamepad")
        self._path = settings.path
        self._device: Any = None
        self._buttons: list[int] = []
        self._effect = -1
        self.start()

    def serve(self) -> None:
        """Open the pad, and pass on its events."""
        path = self._path.resolve(strict=True) if self._path else self._find()
        with ExitStack() as stack:
            device = stack.enter_context(closing(self.evdev.InputDevice(path)))
            pulse = None
            if sensors := self._motion_sensors(path):
                with suppress(PermissionError):
                    pulse = stack.enter_context(closing(self.evdev.InputDevice(sensors)))
            buttons = [getattr(self.codes, f"BTN_{name}") for name in _KEYS]
            if device.info.vendor in _BY_COMPASS:
                buttons[2], buttons[3] = buttons[3], buttons[2]
            self._buttons, self._effect, self.proves_life = buttons, -1, pulse is not None
            self._device = device
            stack.callback(setattr, self, "_device", None)
            self.follow(device, pulse)

    def report(self) -> Report:
        """Return the pad's state."""
        codes, axes = self.codes, self.axes
        # Some pads, such as an Xbox's over Bluetooth, have the right stick on Z and RZ.
        usual = codes.ABS_RX in axes
        names = ("RX", "RY", "Z", "RZ") if usual else ("Z", "RZ", "BRAKE", "GAS")
        *sticks, left, right = (getattr(codes, f"ABS_{name}") for name in ("X", "Y", *names))
        values = [1 - 2 * axes.get(code, 0.5) for code in sticks]
        for axis, key in ((left, codes.BTN_TL2), (right, codes.BTN_TR2)):
            values.append(-axes.get(axis, float(key in self.keys)))
        buttons = [code in self.keys for code in self._buttons]
        for name, hat, end in _PAD:
            tilted = axes.get(getattr(codes, f"ABS_HAT0{hat}")) == end
            buttons.append(tilted or getattr(codes, f"BTN_DPAD_{name}") in self.keys)
        return Report(values, buttons)

    def rumble(self, strength: float) -> None:
        """Shake the pad, if it has motors and may be written to."""
        device, ff, size = self._device, self.evdev.ff, round(0xFFFF * strength)
        if device is None or not device.ff_effects_count:
            return
        motors = ff.EffectType(ff_rumble_effect=ff.Rumble(size, size))
        replay = ff.Replay(_SHAKE, 0)
        effect = ff.Effect(self.codes.FF_RUMBLE, self._effect, 0, ff.Trigger(0, 0), replay, motors)
        with suppress(OSError, self.evdev.EvdevError):  # If it has gone, the reader says so.
            self._effect = device.upload_effect(effect)
            device.write(self.codes.EV_FF, self._effect, int(size > 0))

    def _find(self) -> Path:
        for folder in _input_nodes():
            if _has_bit(folder / "device" / "capabilities" / "key", self.codes.BTN_GAMEPAD):
                return plugged.DEV / "input" / folder.name
        raise AbsentError("no gamepad is connected: plug it in, or switch it on")

    def _motion_sensors(self, pad: Path) -> Path | None:
        """Return the node of the pad's accelerometer, which reports whenever it is in range."""
        hardware = (plugged.SYS / "input" / pad.name / "device" / "device").resolve()
        for folder in _input_nodes():
            senses = _has_bit(folder / "device" / "properties", self.codes.INPUT_PROP_ACCELEROMETER)
            if senses and (folder / "device" / "device").resolve() == hardware:
                return plugged.DEV / "input" / folder.name
        return None


def _input_nodes() -> list[Path]:
    return sorted((plugged.SYS / "input").glob("event*"))


def _has_bit(path: Path, bit: int) -> bool:
    """Read one of sysfs's bit masks, which are 64-bit words with the highest first."""
    try:
        return bool(
            int("".join(word.zfill(16) for word in path.read_text().split()), 16) >> bit & 1
        )
    except (OSError, ValueError):
        return False


def connect(settings: Settings, host: Host) -> Gamepad:
    """Return the source."""
    return Gamepad(settings, host)

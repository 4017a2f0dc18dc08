"""A SpaceMouse over USB or Bluetooth. pyspacemouse decodes the reports of Linux's hidraw nodes.

The nodes are opened here and not by its hidapi, which can neither wait on all the interfaces of a
wireless receiver nor tell a missing permission from a missing device.
"""

import os
import re
import select
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from copilot_core.errors import UserError, suggest
from copilot_nodes.devices import plugged
from copilot_nodes.devices.plugged import WAIT, AbsentError, Plugged, library, udev_cure
from copilot_nodes.devices.source import DriverSettings, Host, Report

_AXES = ("x", "y", "z", "roll", "pitch", "yaw")
_BUTTONS = 32
_RESTING = 0.05  # A cap that is let go may come to rest this far off centre.
_SETTLE = 0.1  # s after opening, in which a button that shows up was down already
_ALIKE = {  # Models that the library lacks: their product id, and the one that reports as they do.
    "SpaceMouseWirelessReceiver": (0xC62F, "SpaceMouseWireless"),
    "SpaceMouseProWirelessCable": (0xC631, "SpaceMouseProWireless"),
}
_RECEIVERS = (0xC62F, 0xC632, 0xC652)


class Settings(DriverSettings):
    """Which SpaceMouse. By default, the first that is found."""

    path: Path | None = None  # a hidraw node, or a link to one
    model: str | None = None  # pyspacemouse's name for it, if its USB ids are not known there


class _Nodes:
    """One device's hidraw nodes, as the object that pyspacemouse reads from."""

    def __init__(self, descriptors: list[int]) -> None:
        self._descriptors, self._ready = descriptors, descriptors[0]

    def waiting(self, seconds: float) -> bool:
        ready = select.select(self._descriptors, [], [], seconds)[0]
        self._ready = ready[0] if ready else self._ready
        return bool(ready)

    def read(self, size: int) -> bytes:
        if not (data := os.read(self._ready, size)):
            raise OSError("it has gone")
        return data.ljust(size, b"\0")  # A report of buttons is shorter than the map of them.


class SpaceMouse(Plugged):
    """Axes: forward, left, up, roll, pitch, yaw. A button's number is its bit in the report."""

    proves_life = True

    def __init__(self, settings: Settings, host: Host) -> None:
        super().__init__(host, "SpaceMouse", udev_cure())
        self._settings, self._library = settings, library("pyspacemouse", "pyspacemouse")
        self._models = known_models(self._library)
        self.touched = (
            False  # whether it has reported its cap or a button, which it needs a hand for
        )
        self.lacks_buttons = False  # by the library's table
        if settings.model and settings.model not in self._models:
            cure = suggest(settings.model, self._models)
            raise UserError(f"there is no SpaceMouse model {settings.model}. {cure}")
        self.start()

    def serve(self) -> None:
        """Open the device, and pass on its reports."""
        model, paths = self._find()
        self.lacks_buttons = not model.button_specs
        if self.lacks_buttons:  # Should it send the usual two after all, they count.
            usual = self._models["SpaceMouseCompact"]
            model = replace(model, button_specs=usual.button_specs, button_names=usual.button_names)
        spec = self._library.apply_axis_convention(model, self._library.AxisConvention.ROS)
        with ExitStack() as stack:
            descriptors = []
            for path in paths:
                descriptors.append(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY))
                stack.callback(os.close, descriptors[-1])
            nodes = _Nodes(descriptors)
            self.closing.wait(_SETTLE)
            self._follow(self._library.SpaceMouseDevice(spec, device=nodes), nodes)

    def _follow(self, mouse: Any, nodes: _Nodes) -> None:
        heard: set[str] = set()
        mouse.configure(
            dof_callback=lambda _: heard.add("motion"),
            button_callback=lambda *_: heard.add("buttons"),
        )
        state, moved_at, first = None, self.host.clock(), True
        while not self.closing.is_set():
            heard.clear()
            # Each read takes one report. Any left queued would move the arm after the hand let go.
            patience = 0.0 if first else WAIT
            while (first or "buttons" not in heard) and nodes.waiting(patience):
                state, patience = mouse.read(), 0.0
            now, self.touched = self.host.clock(), self.touched or bool(heard)
            moved_at = now if "motion" in heard else moved_at
            axes = [getattr(state, name, 0.0) for name in _AXES]
            deflected = max(map(abs, axes)) > _RESTING
            # It reports all the while that it is deflected, and not at all at rest.
            if deflected and now - moved_at > self.host.timeout:
                for name in _AXES:
                    setattr(state, name, 0.0)
                self.lose("the SpaceMouse fell silent while deflected: check its battery; touch it")
            elif heard or first:
                report = Report(axes if deflected else [0.0] * 6, _bits(mouse.info, state))
                self.put(report, lasting=not deflected)
            first = False

    def _find(self) -> tuple[Any, list[Path]]:
        path, named = self._settings.path, self._settings.model
        if path and named:
            return self._models[named], [path]
        # A wireless model that is on its cable reports there, and not through its receiver.
        found = sorted(self._connected(), key=lambda one: one[0].product_id in _RECEIVERS)
        if path:
            found = [one for one in found if one[2].name == path.resolve(strict=True).name]
        if not found:
            where = f"at {path}" if path else "plugged in"
            raise AbsentError(f"no SpaceMouse is {where}: plug it in, or give its path and model")
        model, port, _ = found[0]
        paths = [node for kind, at, node in found if kind is model and at == port]
        return self._models[named] if named else model, paths

    def _connected(self) -> Iterator[tuple[Any, str, Path]]:
        """Yield the model, the USB port and the node of each interface of each SpaceMouse."""
        by_ids = {model.hid_id: model for model in self._models.values()}
        for folder in sorted((plugged.SYS / "hidraw").glob("hidraw*")):
            with suppress(OSError):  # It was unplugged just now.
                text = (folder / "device" / "uevent").read_text(errors="replace")
                ids = re.search(r"HID_ID=\w+:(\w+):(\w+)", text)
                port = re.search(r"HID_PHYS=([^/\n]*)", text)
                if ids and (model := by_ids.get((int(ids[1], 16), int(ids[2], 16)))):
                    yield model, port[1] if port else "", plugged.DEV / folder.name


def known_models(spacemouse: Any) -> dict[str, Any]:
    """Return pyspacemouse's models and those that it lacks, by name."""
    models = dict(spacemouse.get_device_specs())
    for name, (product, like) in _ALIKE.items():
        models[name] = replace(models[like], name=name, product_id=product)
    return models


def _bits(model: Any, state: Any) -> list[int]:
    """The library's order differs by model, and puts a receiver's right button at 14."""
    buttons = [0] * _BUTTONS
    for spec, down in zip(model.button_specs, state.buttons if state else (), strict=False):
        if down:
            buttons[8 * (spec.byte - 1) + spec.bit] = 1
    return buttons


def connect(settings: Settings, host: Host) -> SpaceMouse:
    """Return the source."""
    return SpaceMouse(settings, host)

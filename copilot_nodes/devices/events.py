"""Linux input devices, through python-evdev: what gamepads and pedals share."""

import select
from contextlib import suppress
from typing import Any

from copilot_nodes.devices.plugged import WAIT, Plugged, group_cure, library
from copilot_nodes.devices.source import Host, Report


class EventSource(Plugged):
    """Keeps a device's keys and axes up to date. A subclass makes a report of them."""

    def __init__(self, host: Host, what: str) -> None:
        super().__init__(host, what, group_cure("input"))
        self.evdev = library("evdev", "evdev")
        self.codes = self.evdev.ecodes
        self.keys: set[int] = set()  # those that are down
        self.axes: dict[int, float] = {}  # each from 0 to 1 over its range
        self._ranges: dict[int, tuple[int, int]] = {}

    def report(self) -> Report:
        """Return `keys` and `axes` as a report."""
        raise NotImplementedError

    def follow(self, device: Any, pulse: Any = None) -> None:
        """Pass on a device's events until `closing`.

        It sends only changes, so its silence says nothing. That of a `pulse`, which is a second
        node of the same hardware that never rests, does.
        """
        self._look(device)
        told_at, told = self.host.clock(), set(self.keys)
        self.put(self.report(), lasting=pulse is None)
        while not self.closing.is_set():
            ready = select.select([device, pulse] if pulse else [device], [], [], WAIT)[0]
            events = _queued(device) if device in ready else []
            for event in events:
                if event.type != self.codes.EV_SYN:
                    self._take(event)
                elif event.code == self.codes.SYN_DROPPED:
                    self._look(device)  # The kernel's queue overflowed, perhaps over a release.
                    break
                elif self.keys != told and event is not events[-1]:  # or a quick tap is missed
                    self.put(self.report(), lasting=pulse is None)
                    told = set(self.keys)
            beating = pulse in ready and _queued(pulse) and self.host.clock() - told_at > WAIT
            if events or beating:
                told_at, told = self.host.clock(), set(self.keys)
                self.put(self.report(), lasting=pulse is None)

    def _look(self, device: Any) -> None:
        self.keys, self.axes, self._ranges = set(device.active_keys()), {}, {}
        for code in device.capabilities(absinfo=False).get(self.codes.EV_ABS, ()):
            info = device.absinfo(code)
            if info.max > info.min:
                self._ranges[code] = (info.min, info.max)
                self.axes[code] = (info.value - info.min) / (info.max - info.min)

    def _take(self, event: Any) -> None:
        if event.type == self.codes.EV_KEY:
            (self.keys.add if event.value else self.keys.discard)(event.code)
        elif event.type == self.codes.EV_ABS and event.code in self._ranges:
            low, high = self._ranges[event.code]
            self.axes[event.code] = (event.value - low) / (high - low)


def _queued(device: Any) -> list[Any]:
    """Return every event that is waiting. One read takes only some."""
    events: list[Any] = []
    with suppress(BlockingIOError):
        while batch := list(device.read()):
            events += batch
        raise OSError("it has gone")
    return events

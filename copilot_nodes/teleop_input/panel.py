"""One piece of hardware, read through a preset's names for its axes and buttons."""

from collections.abc import Mapping, Sequence

from copilot_nodes.devices.preset import Input
from copilot_nodes.devices.source import Report, Source

Bindings = Mapping[str, Sequence[Input]]


class Panel:
    """A button that is already down when its device appears does nothing until it is let go."""

    def __init__(self, source: Source, buttons: Bindings, axes: Bindings | None = None) -> None:
        self.source, self.buttons = source, buttons
        self._needed = [one for inputs in (axes or {}).values() for one in inputs]
        self._needed += buttons.get("deadman", ())
        self.report: Report | None = None
        self.trouble = source.trouble
        self.held: set[str] = set()
        self.pressed: set[str] = set()  # since the last update
        self.stuck = set(buttons)  # down since before the device appeared
        self._woken: set[int] = set()  # axes that have shown a value other than 0

    def update(self) -> None:
        """Read the source."""
        report = self.source.read()
        self.trouble = self._lack(report) if report else self.source.trouble
        self.report = report = None if self.trouble else report
        if report is None:
            self.held, self.pressed, self.stuck, self._woken = (
                set(),
                set(),
                set(self.buttons),
                set(),
            )
            return
        self._woken.update(number for number, value in enumerate(report.axes) if value)
        down = {
            name
            for name, inputs in self.buttons.items()
            if any(self.value(one) > 0.5 for one in inputs)
        }
        self.stuck &= down
        self.held, self.pressed = down - self.stuck, down - self.stuck - self.held

    def value(self, one: Input) -> float:
        """Return an input's scaled value; 0 if the device has no such input."""
        if self.report is None or (raw := _raw(self.report, one)) is None:
            return 0.0
        if one.trigger:
            # Some drivers show 0, which is half pulled, until a trigger is first touched.
            rest, pulled = one.trigger
            raw = max((raw - rest) / (pulled - rest), 0.0) if one.axis in self._woken else 0.0
        return raw * one.scale

    def _lack(self, report: Report) -> str:
        # spacenav_node lists no buttons until one has been pressed.
        needed = [one for one in self._needed if one.button is None or report.buttons]
        if all(_raw(report, one) is not None for one in needed):
            return ""
        return (
            f"the device has {len(report.axes)} axes and {len(report.buttons)} buttons, fewer than "
            "its preset uses: correct the preset's numbers, which start from 0"
        )


def _raw(report: Report, one: Input) -> float | None:
    values, number = (report.buttons, one.button) if one.axis is None else (report.axes, one.axis)
    return float(values[number]) if number is not None and number < len(values) else None

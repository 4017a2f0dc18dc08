"""The operator's device: its preset, its library, its permissions and its reports."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from copilot_nodes.devices.drivers.spacemouse import SpaceMouse
from copilot_nodes.devices.preset import Hardware, load_device
from copilot_nodes.session import DEVICES, Session
from copilot_nodes.teleop_input.controls import CONSOLE
from copilot_nodes.teleop_input.panel import Panel
from copilot_nodes.tools.doctor import Finding, complaint, noting
from copilot_nodes.tools.offline import Offline

_AREA = "device"
_SLOW = 100  # Hz; a device that reports less often still works, but the arm moves in steps


class DeviceCheck:
    """Opens the hardware as teleop_input would."""

    def __init__(self, session: Session, monitor: Any, cleanup: ExitStack) -> None:
        self._findings: list[Finding] = []
        self._panels: list[tuple[Hardware, Panel]] = []
        self._counts: list[int] = []
        self._monitor, self._host = monitor, monitor.host
        if session.device in DEVICES:
            self._findings.append(Finding(_AREA, "ok", f"{session.device} needs no hardware"))
            return
        with noting(self._findings, _AREA):
            preset = self._preset = load_device(session.device)
            with noting(self._findings, _AREA):
                preset.driver_settings().require_ready()
            parts = (preset, *preset.extras)
            own = [p for p in parts if not str(p.settings.get("topic")).startswith("console/")]
            alone = not any(part.buttons.get("deadman") for part in own)
            if session.console == "off" and (alone or preset not in own):
                text = f"{session.device} needs {CONSOLE.settings['topic']}"
                self._findings.append(Finding(_AREA, "fault", text, "leave out --console off"))
            elif preset not in own:
                self._findings.append(Finding(_AREA, "ok", f"{session.device} is in the console"))
            for part in own:
                with noting(self._findings, _AREA):
                    source = part.connect(monitor.host)
                    cleanup.callback(source.close)
                    axes = preset.axes if part is preset else None
                    self._panels.append((part, Panel(source, part.buttons, axes)))

    @property
    def ready(self) -> bool:
        """Whether there is nothing more to wait for."""
        return all(panel.source.alive for _, panel in self._panels)

    def await_touch(self, seconds: float, ask: Callable[[str], object]) -> None:
        """Have a SpaceMouse touched. At rest it says nothing, whether it works or not."""
        for _, panel in self._panels:
            if isinstance(panel.source, SpaceMouse) and panel.source.alive:
                ask("nudge the SpaceMouse's cap, and let go")
                self._monitor.wait(seconds, partial(getattr, panel.source, "touched"))

    def restart(self) -> None:
        """Count reports from now."""
        self._counts = [panel.source.reports for _, panel in self._panels]

    def judge(self, seconds: float) -> list[Finding]:
        """Return the findings, `seconds` after `restart`."""
        findings = list(self._findings)
        for (part, panel), before in zip(self._panels, self._counts, strict=True):
            panel.source.read()  # A loss while this command started up is of no account.
            panel.update()
            if panel.trouble:
                findings.append(self._wrong_type(part) or complaint(_AREA, panel.trouble))
                continue
            name = part.settings.get("topic") or f"the {part.driver}"
            rate, tracked = (
                (panel.source.reports - before) / seconds,
                part.driver_settings().tracked,
            )
            if isinstance(panel.source, SpaceMouse):
                findings += self._spacemouse(part, panel.source)
            elif not (tracked or "topic" in part.settings):
                findings.append(Finding(_AREA, "ok", f"{name} is connected, and may be read"))
            elif rate < 2 / self._host.timeout or (tracked and rate < 0.8 * _SLOW):
                cure = f"raise its rate, or its servos' baud rate, towards {_SLOW} Hz"
                findings.append(Finding(_AREA, "warning", f"{name} reports at {rate:.0f} Hz", cure))
            else:
                findings.append(Finding(_AREA, "ok", f"{name} reports at {rate:.0f} Hz"))
            findings += self._at_rest(part, panel)
        return findings

    def _wrong_type(self, part: Hardware) -> Finding | None:
        topic = part.settings.get("topic")
        online = topic and not isinstance(self._monitor, Offline)
        if online and (kinds := self._monitor.mismatch(topic)):
            found, wanted = kinds
            return Finding(_AREA, "fault", f"{topic} is a {found}", f"name a topic of {wanted}")
        return None

    def _spacemouse(self, part: Hardware, mouse: SpaceMouse) -> list[Finding]:
        if not mouse.touched:
            cure = "move its cap when asked; if it is wireless, switch it on, charge it and pair it"
            return [Finding(_AREA, "fault", "the SpaceMouse is connected, but never reports", cure)]
        preset = self._preset
        others = [one for one in (preset, *preset.extras) if one is not part]
        if mouse.lacks_buttons and not (
            preset.console_deadman or any(one.buttons.get("deadman") for one in others)
        ):
            text = "this SpaceMouse has no buttons, so nothing is the deadman"
            return [Finding(_AREA, "fault", text, "give --device spacemouse_buttonless")]
        return [Finding(_AREA, "ok", "the SpaceMouse is connected, and reports")]

    def _at_rest(self, part: Hardware, panel: Panel) -> list[Finding]:
        axes = self._preset.axes if part is self._preset else {}
        active = sorted(panel.stuck) + [
            name
            for name, inputs in axes.items()
            if abs(sum(map(panel.value, inputs))) > self._preset.dead_zone
        ]
        cure = "take your hand off it; or correct the preset's numbers, or widen its dead_zone"
        text = f"the device asks for {', '.join(active)}"
        return [Finding(_AREA, "warning", text, cure)] if active else []

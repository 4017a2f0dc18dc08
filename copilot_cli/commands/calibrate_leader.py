"""Find a leader arm's joint offsets and its trigger's ends, and write them as a device preset."""

import math
import sys
from argparse import ArgumentParser, Namespace
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from copilot_cli.options import add_json
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError

if TYPE_CHECKING:
    from copilot_nodes.devices.source import Source

EXAMPLE = "calibrate-leader --device gello --out my_gello.yaml"
_PATIENCE, _SILENCE = 5.0, 0.5  # s to wait for the leader, and after which a report is old
_FRESH = 12  # reports to let pass, since ten may have queued while the prompt waited


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    text = "gello, leader, or a preset's YAML file (default: gello)"
    parser.add_argument("--device", default="gello", help=text)
    parser.add_argument("--out", type=Path, required=True, help="the preset to write, NAME.yaml")
    parser.add_argument("--port", help="the serial port, in place of the preset's")
    text = "believe the pose as it is held, and do not round offsets to quarter turns"
    parser.add_argument("--exact", action="store_true", help=text)
    parser.add_argument("--namespace", default="", help="the ROS namespace of a leader's topic")
    parser.add_argument("--network", action="store_true", help="that topic is on another computer")
    add_json(parser)


def execute(arguments: Namespace) -> int:
    """Ask for the calibration pose and a squeeze of the trigger."""
    from copilot_core.files.outputs import require_unused
    from copilot_nodes.devices.calibration import fit_offsets, fit_trigger, write_preset
    from copilot_nodes.devices.leader import LeaderSettings
    from copilot_nodes.devices.listening import TopicSettings
    from copilot_nodes.devices.preset import load_device
    from copilot_nodes.session import Session
    from copilot_nodes.session.supervisor import require_ros
    from copilot_nodes.tools.offline import Offline

    preset, out = load_device(arguments.device), arguments.out.expanduser()
    if not isinstance(settings := preset.driver_settings(), LeaderSettings):
        raise UserError(
            f"{arguments.device} is no leader arm: give gello, leader or one like them."
        )
    if out.suffix.lower() not in (".yaml", ".yml") or out.is_dir():
        raise UserError(f"{out} cannot be a preset: give a file whose name ends in .yaml.")
    require_unused(out)
    if arguments.port and "port" not in type(settings).model_fields:
        raise UserError(f"{arguments.device} reads a topic, not a serial port: leave out --port.")
    found: dict[str, Any] = {"port": str(Path(arguments.port).absolute())} if arguments.port else {}
    preset = preset.model_copy(update={"settings": preset.settings | found})
    session = Session(namespace=arguments.namespace, network=arguments.network)
    monitor: Any = Offline(_SILENCE)
    if isinstance(settings, TopicSettings):
        require_ros()
        monitor = import_module("copilot_nodes.tools.monitor").Monitor(session, _SILENCE)

    with monitor, closing(preset.connect(monitor.host)) as source:
        _read(monitor, source)
        angles = ", ".join(f"{math.degrees(angle):.0f}" for angle in settings.calibration_pose)
        _ask(f"Hold the leader's joints at {angles} degrees, and let go of its trigger.")
        held, count = _read(monitor, source), len(settings.signs)
        found["offsets"], errors = fit_offsets(held, settings, arguments.exact)
        if len(held) > count and getattr(settings, "lever", None) is None:
            _ask("Squeeze the trigger fully.")
            found["trigger"] = fit_trigger(held[count], _read(monitor, source)[count])
    write_preset(out, arguments.device, found)

    if arguments.json:
        print_json({"preset": str(out), "held_off": errors} | found)
        return 0
    degrees = [[round(math.degrees(x)) for x in row] for row in (found["offsets"], errors)]
    rows = zip(range(1, count + 1), *degrees, strict=True)
    print_table([["joint", "offset, degrees", "held off by, degrees"], *rows])
    say(f"wrote {out}; next: teleop-copilot run --device {out}")
    return 0


def _ask(request: str) -> None:
    say(f"{request} Then press Enter.")
    if not sys.stdin.readline():
        raise UserError("nobody pressed Enter: run this in a terminal.")


def _read(monitor: Any, source: "Source") -> list[float]:
    wanted = source.reports + _FRESH
    reports = []

    def arrived() -> bool:
        reports.append(source.read() if source.reports >= wanted else None)
        return reports[-1] is not None

    monitor.wait(_PATIENCE, arrived)
    if (report := reports[-1]) is None:
        raise UserError(f"{source.trouble}.")
    return list(report.axes)

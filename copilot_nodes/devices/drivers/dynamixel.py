"""A GELLO-style leader arm of Dynamixel servos, over protocol 2.0. The servos are only read."""

import errno
import fcntl
import math
import os
import termios
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from copilot_core.errors import UserError
from copilot_core.geometry import Pose
from copilot_nodes.devices import plugged
from copilot_nodes.devices.leader import Leader, LeaderSettings
from copilot_nodes.devices.plugged import AbsentError, Plugged, group_cure, library
from copilot_nodes.devices.source import Host

_POSITION, _BYTES, _TICKS = 132, 4, 4096  # the X series' present position, and its ticks per turn
_PERIOD = 0.005  # s between reads at the least


class Settings(LeaderSettings):
    """A serial port and the servos on it."""

    port: Path | None = None  # by default, the only FTDI adapter, which a U2D2 is
    baud: int = 57600
    ids: tuple[Annotated[int, Field(ge=0, le=252)], ...]  # from the base outwards, then any trigger

    @model_validator(mode="after")
    def _check_ids(self) -> Self:
        if len(set(self.ids)) != len(self.ids) or len(self.ids) - len(self.signs) not in (0, 1):
            raise ValueError("ids needs a different one for each joint, and then the trigger's.")
        return self


class Dynamixel(Plugged):
    """Its raw axes are the servos' readings. A read that fails gives nothing, not an old angle."""

    def __init__(self, settings: Settings, host: Host) -> None:
        super().__init__(host, "leader arm", group_cure("dialout"))
        self._settings, self._sdk = settings, library("dynamixel_sdk", "dynamixel-sdk")
        if self._sdk.PortHandler("").getCFlagBaud(settings.baud) < 0:
            raise UserError(f"no servo runs at {settings.baud} baud: give 57600 or 1000000, say.")
        self._leader = Leader(self, settings)
        self.start()

    def objection(self, tool: Pose) -> str:
        """Return which way to move a leader that is not in the robot's pose."""
        return self._leader.objection(tool)

    def serve(self) -> None:
        """Open the port, and read all the servos over and over."""
        path = self._settings.port or _only_adapter()
        # Opening it here gives the true error, and the lock keeps two readers off one bus.
        guard = os.open(path, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        port = self._sdk.PortHandler(str(path))
        try:
            try:
                fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError as error:
                raise AbsentError(f"another program is using {path}: stop it") from error
            port.setBaudRate(self._settings.baud)
            port.ser.timeout = _PERIOD  # Left at 0, the library spins while it waits.
            with suppress(ValueError):  # Else an FTDI chip holds each answer back for 16 ms.
                port.ser.set_low_latency_mode(True)
            self._follow(port)
        except termios.error as error:
            raise OSError(errno.EIO, "it has gone") from error
        finally:
            os.close(guard)
            if port.is_open:
                port.closePort()

    def _follow(self, port: Any) -> None:
        sdk, ids = self._sdk, self._settings.ids
        group = sdk.GroupSyncRead(port, sdk.PacketHandler(2.0), _POSITION, _BYTES)
        for number in ids:
            group.addParam(number)
        due = self.host.clock()
        while not self.closing.wait(min(max(due - self.host.clock(), 0), _PERIOD)):
            due = self.host.clock() + _PERIOD
            result = group.txRxPacket()
            mute = [number for number in ids if len(group.data_dict[number]) != _BYTES]
            if result == sdk.COMM_SUCCESS and not mute:
                answers = (bytes(group.data_dict[number]) for number in ids)
                ticks = [int.from_bytes(answer, "little", signed=True) for answer in answers]
                self._leader.offer([tick * math.tau / _TICKS for tick in ticks])
            else:
                self.reject(
                    f"servo {(mute or ids)[0]} of the leader arm does not answer: check its power, "
                    "its cable, and the preset's ids and baud"
                )


def _only_adapter() -> Path:
    found = sorted((plugged.DEV / "serial" / "by-id").glob("*FTDI*"))
    if len(found) != 1:
        raise AbsentError(
            f"{'more than one' if found else 'no'} FTDI serial adapter is plugged in: plug in the "
            "leader arm's alone, or give its port in the preset"
        )
    return found[0]


def connect(settings: Settings, host: Host) -> Dynamixel:
    """Return the source."""
    return Dynamixel(settings, host)

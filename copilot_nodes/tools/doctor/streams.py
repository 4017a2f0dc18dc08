"""A topic's rate, gaps and clock offset."""

import struct
import time
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np

from copilot_nodes.tools.doctor import Finding

_SYNCHRONISE = "synchronise the computers' clocks with chrony, and switch use_sim_time off"
_AHEAD = 0.05  # s by which a stamp may lie in the future


class Needs(NamedTuple):
    """What is asked of a topic."""

    least: float  # Hz below which it is of no use
    wanted: float  # Hz
    lag: float  # s by which its stamps may trail this computer's clock
    start: str  # how to get it published


class Stream:
    """Notes when a stamped topic's messages come. They stay serialised, as they may be images."""

    def __init__(self, monitor: Any, topic: str, kind: str) -> None:
        self._monitor, self.kind = monitor, kind
        self.times: list[float] = []
        self.ages: list[float] = []
        self._raw = b""
        self.topic: str = monitor.listen_raw(topic, kind, self._take)

    @property
    def heard(self) -> bool:
        """Whether anything has come."""
        return bool(self._raw)

    @property
    def newest(self) -> Any:
        """The last message."""
        return self._monitor.decode(self._raw, self.kind)

    def restart(self) -> None:
        """Measure from now, since discovery delivers the first messages unevenly."""
        self.times = []

    def judge(self, area: str, needs: Needs, seconds: float) -> list[Finding]:
        """Return what is wrong after listening for `seconds`, or else that all is well."""
        if not self.heard:
            return [self._silence(area, needs.start)]
        span = self.times[-1] - self.times[0] if self.times else 0.0
        rate = (len(self.times) - 1) / span if span > seconds / 2 else len(self.times) / seconds
        text, findings = f"{self.topic} comes at {rate:.0f} Hz", []
        faster = "raise its rate, or free this computer and the network"
        if rate < needs.least:
            findings.append(Finding(area, "fault", f"{text}, under {needs.least:.3g} Hz", faster))
        elif rate < 0.8 * needs.wanted:
            findings.append(Finding(area, "warning", f"{text}, not {needs.wanted:g} Hz", faster))
        elif (gap := np.diff(self.times).max(initial=0)) > 2 / needs.least:
            findings.append(Finding(area, "warning", f"{text}, with a gap of {gap:.2f} s", faster))
        if self.ages:
            offset = min(self.ages)  # The quickest message spent the least time on its way.
            way = "behind" if offset > 0 else "ahead of"
            clock = f"stamped {1000 * abs(offset):.0f} ms {way} this computer's clock"
            text += f", {clock}"
            if not -_AHEAD < offset < needs.lag:
                findings.append(Finding(area, "warning", f"{self.topic} is {clock}", _SYNCHRONISE))
        else:
            cure = "have its node fill in header.stamp"
            findings.append(Finding(area, "warning", f"{self.topic} has no stamps", cure))
        return findings or [Finding(area, "ok", text)]

    def _take(self, raw: bytes) -> None:
        # In CDR, a header's stamp comes straight after four bytes that give the byte order.
        seconds, nanoseconds = struct.unpack_from("<iI" if raw[1] & 1 else ">iI", raw, 4)
        self._raw = raw
        self.times.append(time.monotonic())
        if seconds or nanoseconds:
            self.ages.append(time.time() - seconds - nanoseconds / 1e9)

    def _silence(self, area: str, start: str) -> Finding:
        published = self._monitor.published()
        if kinds := published.get(self.topic):
            if self.kind not in kinds:
                text = f"{self.topic} is a {min(kinds)}"
                return Finding(area, "fault", text, f"name a topic of {self.kind}")
            cure = "read its node's log, and check the firewall if it is on another computer"
            return Finding(area, "fault", f"{self.topic} is offered, but silent", cure)
        alike = [name for name, kinds in published.items() if self.kind in kinds]
        near = "".join(f"; or use {name}" for name in get_close_matches(self.topic, alike, n=1))
        cure = f"{start} in this ROS_DOMAIN_ID, with --network if on another computer{near}"
        return Finding(area, "fault", f"nothing publishes {self.topic}", cure)

"""Whether a bag's streams were stamped by one clock, judged by when the recorder received them."""

from pathlib import Path

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_data.bags.reading.logs import Log
from copilot_data.bags.streams import Stream, Timing, filled, to_stream
from copilot_data.mapping import sanity
from copilot_data.mapping.map_file import Settings

APART = 0.25  # s by which the delays of two streams of one clock may differ
SLOW = 1.0  # s by which pictures, and poses that are found in them, may come later than the rest
_OTHER_CLOCK = 0.1  # s from stamp to receipt, beyond which unstamped messages are moved as far


class Clock:
    """The time base of one bag: that of the first stream that it is shown.

    Attributes:
        assumed: A sentence for each thing that had to be assumed.
    """

    def __init__(self, path: Path, settings: Settings, assumed: list[str]) -> None:
        self._path, self._stamps, self.assumed = path, settings.stamps, assumed
        self._reference, self._delay = "", 0  # a stream's name, and its ns from stamp to receipt

    def stream(self, log: Log, name: str, seen: bool = False, headed: bool = False) -> Stream:
        """Return a log's valid messages on this clock.

        Args:
            log: A topic, a joint or a link of tf.
            name: What to call it.
            seen: Whether it is taught or perceived. It may then keep a stamp for hours.
            headed: Whether its messages have a place for a stamp.
        """
        stamped = self._stamps != "received" and log.stamps.any()
        if not stamped:
            if headed and not seen and self._stamps != "received":
                self.assumed.append(f"{name} has zero stamps, so its times of receipt are used")
            log = log._replace(stamps=self._unstamped(log.received))
        if fault := (sanity.frozen_stamps if seen else sanity.clock_fault)(log):
            cure = "Trim that off with `teleop-copilot label`"
            if stamped and not sanity.clock_fault(log._replace(stamps=log.received)):
                cure += ", or write `stamps: received` in --map"
            raise UserError(f"{self._path}: on {name}, {fault}. {cure}.")
        if len((stream := to_stream(log)).stamps) == 0:
            raise UserError(
                f"{self._path}: every message on {name} is invalid: name another topic."
            )
        # What never changes is right at any time, unless it is a command that is yet to come.
        changes = (stream.values != stream.values[0]).any()
        ahead = log.kind == "number" and _delay(stream.stamps, stream.received) < self._delay
        if changes or ahead or not (seen or len(stream.stamps) == 1):
            self._compare(name, _delay(stream.stamps, stream.received), SLOW if seen else APART)
        return stream

    def stamps(self, timing: Timing, name: str, otherwise: str = "") -> Array:
        """Return the stamps of a camera's or a status's messages, in the order stored.

        `otherwise` is a further cure, for the message if they are of another clock.
        """
        received, stamps = timing
        if self._stamps == "received" or stamps is None or not stamps.any():
            return self._unstamped(received)
        self._compare(name, _delay(stamps := filled(stamps, received), received), SLOW, otherwise)
        return stamps

    def _unstamped(self, received: Array) -> Array:
        return received - (self._delay if abs(self._delay) > _OTHER_CLOCK * 1e9 else 0)

    def _compare(self, name: str, delay: int, latest: float, otherwise: str = "") -> None:
        if not self._reference:
            self._reference, self._delay = name, delay
        behind = (delay - self._delay) / 1e9
        if self._stamps == "header" and not -APART <= behind <= latest:
            raise UserError(
                f"{self._path}: the stamps of {name} are {abs(behind):.4g} s "
                f"{'behind' if behind > 0 else 'ahead of'} those of {self._reference}, as if by "
                "another clock. Write `stamps: received` in --map, or `stamps: trusted` if one of "
                f"them only arrives that late{otherwise}."
            )


def _delay(stamps: Array, received: Array | None) -> int:
    """Return the ns that the quicker messages took: a busy recorder only ever adds to that."""
    return 0 if received is None else int(np.quantile(received - stamps, 0.1, method="lower"))

"""Which page drives, and which of its input reaches the graph. Runs without ROS."""

import math
from collections.abc import Callable

from copilot_core.inbox import Clock
from copilot_nodes.console.protocol import Input

_RELEASED = Input(type="input", time=0, axes=(0,) * 6, buttons=(0, 0, 0))
_DRIFT = 0.005  # s/s by which the page's clock may run slower than ours


class Controls:
    """One page at a time drives. Nothing is ever repeated for it, so its silence is passed on."""

    def __init__(self, publish: Callable[[Input], None], clock: Clock, timeout: float) -> None:
        """Input that was held up for more than `timeout` seconds on its way is dropped."""
        self._publish, self._clock, self._timeout = publish, clock, timeout
        self.driver: object | None = None
        self._seen_released = False
        self._least_delay, self._heard = math.inf, clock()

    def take(self, page: object) -> None:
        """Make a page the driver."""
        if page is not self.driver:
            self.leave(self.driver)
            self.driver, self._seen_released, self._least_delay = page, False, math.inf

    def leave(self, page: object) -> None:
        """Note that a page has gone. If it drove, the deadman is released at once."""
        if page is not None and page is self.driver:
            self.driver = None
            self._publish(_RELEASED)

    def offer(self, page: object, message: Input) -> None:
        """Pass on a page's input, if it drives and the input is current."""
        if page is not self.driver:
            return
        # TCP loses nothing, so after a stall old input comes in a burst. The clocks' offset is
        # unknown, but the quickest message so far shows it.
        now = self._clock()
        delay = now - message.time
        self._least_delay = min(self._least_delay + _DRIFT * (now - self._heard), delay)
        self._heard = now
        if delay - self._least_delay > self._timeout:
            return
        self._seen_released |= not message.buttons[0]
        if self._seen_released:  # A deadman that was down before it drove moves nothing.
            self._publish(message)

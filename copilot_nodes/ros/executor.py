"""Runs a node's callbacks in fair rounds, so that none waits behind another's backlog.

rclpy's events executor costs a fraction as much per message as its default one, but fails on an
overloaded computer. Its one queue grows without bound behind a busy topic. It also calls overdue
timers several times over, and each extra call puts a timer's next one off by a period. So here it
only takes messages and answers services, and the timers and the handling of messages are ours.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.executors import SingleThreadedExecutor

_DRAINING = 0.005  # s of a round that may go on the queue. Only a flood needs longer.


@dataclass
class _Timer:
    period: float
    callback: Callable[[], object]
    due: float


class Schedule:
    """One node's timers, and the newest unhandled message of each of its topics."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._timers: list[_Timer] = []
        self._messages: dict[Callable[[Any], object], Any] = {}

    def every(self, seconds: float, callback: Callable[[], object]) -> None:
        """Add a timer. Calls that it misses are not made up for."""
        self._timers.append(_Timer(seconds, callback, self._clock() + seconds))

    def post(self, callback: Callable[[Any], object], message: Any) -> None:
        """Keep a message for the next round, in place of any that still waits for that callback."""
        self._messages[callback] = message

    def idle_for(self, most: float) -> float:
        """Return the seconds until a timer is due, up to `most`."""
        return max(min([most, *(timer.due - self._clock() for timer in self._timers)]), 0.0)

    def run(self) -> None:
        """Handle each waiting message, and then call each timer that is due, once."""
        messages, self._messages = self._messages, {}
        for callback, message in messages.items():
            callback(message)
        for timer in self._timers:
            if (late := self._clock() - timer.due) >= 0:
                timer.due += (late // timer.period + 1) * timer.period
                timer.callback()


def events_executor(context: Any = None) -> Any:
    """Return rclpy's events executor, or where there is none, its default one."""
    try:
        from rclpy.experimental.events_executor import EventsExecutor
    except ImportError:
        return SingleThreadedExecutor(context=context)
    return EventsExecutor(context=context)


class Executor:
    """Spins one `RigNode`. A timer that is due waits for one round at the most."""

    _schedule: Schedule

    def __init__(self) -> None:
        self._events = events_executor()

    def add_node(self, node: Any) -> None:
        """Take the node."""
        self._schedule = node.schedule
        self._events.add_node(node)

    def spin_once(self, timeout_sec: float) -> None:
        """Wait up to that long for something to do, and then do one round."""
        self._events.spin_once(timeout_sec=self._schedule.idle_for(timeout_sec))
        last_in_queue = self._events.create_task(_nothing)
        until = time.monotonic() + _DRAINING
        while not last_in_queue.done() and time.monotonic() < until:
            self._events.spin_once(timeout_sec=_DRAINING)
        self._schedule.run()

    def shutdown(self) -> None:
        """Let go of the node."""
        self._events.shutdown()


def _nothing() -> None:
    pass

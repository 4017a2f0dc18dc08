"""A stand-in for a `Monitor` where there is no need of ROS, or none to be had."""

import time
from collections.abc import Callable
from typing import Any, Self


class Offline:
    """Is its own `Host`. Hardware works on it, and topics are silent."""

    def __init__(self, timeout: float) -> None:
        self.host, self.timeout = self, timeout

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def wait(self, seconds: float, done: Callable[[], object] = bool) -> bool:
        """Wait for that long, or until `done`; return whether it is."""
        deadline = time.monotonic() + seconds
        while not done():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.01)
        return True

    def clock(self) -> float:
        """Return seconds on a monotonic clock."""
        return time.monotonic()

    def wake(self) -> None:
        """Do nothing, since `wait` polls."""

    def subscribe(self, topic: str, kind: str, callback: Callable[[Any, float], object]) -> None:
        """Never call back."""

    def publisher(self, topic: str, kind: str) -> Callable[..., None]:
        """Return a function that sends nothing."""
        return lambda **fields: None

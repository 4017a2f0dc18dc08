"""How long a recording can go on before its disk is full."""

import shutil
from pathlib import Path

RESERVE = 16 << 20  # bytes set aside while an episode is open, with which to close it
_WARN_MINUTES, _WARN_BYTES = 10, 200e6
_SLOWEST = 10e3  # bytes a second
_SPAN = 2 * 10**9  # ns over which a rate is measured


class DiskGauge:
    """Divides the free space by the rate at which messages come, and by how well they shrink."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._share = 0.3  # stored bytes for each that comes; a guess, until there is an episode
        self._rate = 0.0
        self._since = self._before = 0
        self.incoming = 0  # bytes, ever
        self.free = self._free()

    @property
    def minutes(self) -> float:
        """The time left."""
        return self.free / max(self._rate * self._share, _SLOWEST) / 60

    def learn(self, incoming: int, stored: int) -> None:
        """Take note of what so many bytes of messages came to in a bag."""
        if incoming > 100e3:
            self._share = stored / incoming

    def check(self, now: int) -> list[str]:
        """Look at the disk at `now`, in ns, and return a warning if one is due."""
        if not self._since or not 0 <= now - self._since < _SPAN:
            if self._since and now > self._since:
                self._rate = (self.incoming - self._before) * 1e9 / (now - self._since)
            self._since, self._before = now, self.incoming
        self.free = self._free()
        if self.minutes >= _WARN_MINUTES and self.free >= _WARN_BYTES:
            return []
        # In steps, since each new sentence is logged.
        limit = next((limit for limit in (1, 3, _WARN_MINUTES) if self.minutes < limit), None)
        left = f"{limit} min of recording" if limit else f"{_WARN_BYTES / 1e6:.0f} MB"
        return [f"the disk has under {left} left: make room in {self._folder}"]

    def _free(self) -> int:
        try:
            return shutil.disk_usage(self._folder).free
        except OSError:  # The folder has gone, as with an unplugged drive.
            return 0

"""DDS domains for runs that must meet nobody."""

import socket
from collections.abc import Iterable

from copilot_core.errors import UserError


def claim_domain(candidates: Iterable[int]) -> tuple[str, socket.socket]:
    """Return the first domain that no other run of ours holds, and the lock that holds it.

    The lock is a name in Linux's abstract socket namespace: it goes when its process does.
    """
    for domain in candidates:
        lock = socket.socket(socket.AF_UNIX)
        try:
            lock.bind(f"\0teleop_copilot.domain.{domain}")
        except OSError:
            lock.close()
        else:
            return str(domain), lock
    raise UserError("every private DDS domain is in use: wait for another run to end.")

"""Joining a running Ray cluster quietly, or saying in one line why that fails."""

import ipaddress
import logging
import os
import re
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from copilot_core.errors import UserError, first_line

_PATIENCE = 10  # s
_DEFAULTS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_NUM_REDIS_GET_RETRIES": "1",  # Its own 20 tries take minutes to give up a wrong port.
    "RAY_py_gcs_connect_timeout_s": str(_PATIENCE),
    "RAY_gcs_server_request_timeout_seconds": str(_PATIENCE),
}
# Ray otherwise finds this computer's outward address, by routing to 8.8.8.8, and uses that.
_ON_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Be a driver of the cluster whose head is at HOST:PORT. Leaving ends its unfinished jobs."""
    for name, value in (_DEFAULTS | (_ON_LOOPBACK if _require_listening(address) else {})).items():
        os.environ.setdefault(name, value)
    import ray  # It reads those as it is imported.

    # It would print the news of a lost node on standard output, and has no public way not to.
    ray._private.worker._worker_logs_enabled = False
    on_term = signal.getsignal(signal.SIGTERM)
    try:
        try:
            with _silenced():
                ray.init(address, logging_level=logging.CRITICAL, log_to_driver=False)
        except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
            raise UserError(_why_not(address, error.__cause__ or error)) from error
        signal.signal(signal.SIGTERM, on_term)
        yield
    finally:
        ray.shutdown()


def _require_listening(address: str) -> bool:
    """Refuse an address at which nothing listens. Return whether it is on loopback."""
    match = re.fullmatch(r"\[?([\w.:-]+?)\]?:(\d{1,5})", address)
    if not match or int(match[2]) >= 2**16:
        raise UserError(
            f"--ray takes the head's HOST:PORT as `ray start --head` prints it, not {address!r}: "
            "give one such as 192.168.1.5:6379."
        )
    try:
        with socket.create_connection((match[1], int(match[2])), _PATIENCE) as connection:
            return ipaddress.ip_address(connection.getpeername()[0]).is_loopback
    except (OSError, UnicodeError) as error:
        raise UserError(
            f"nothing answers at {address} ({first_line(error)}): start the cluster with "
            "`ray start --head`, or correct --ray."
        ) from error


def _why_not(address: str, error: BaseException) -> str:
    if "No node info" in str(error):
        return (
            f"this computer is no node of the cluster at {address}: run the command on one, or "
            f"join with `ray start --address {address} --num-cpus 0`."
        )
    if "token" in str(error).lower():
        return f"the cluster at {address} needs its token: copy the head's ~/.ray/auth_token here."
    if "Failed to connect to GCS" in str(error):
        return f"what answers at {address} is no Ray head: give the head's port, by default 6379."
    return (
        f"cannot join the cluster at {address} ({first_line(error)}): use the same versions of Ray "
        "and Python as it does."
    )


@contextmanager
def _silenced() -> Iterator[None]:
    """Drop what Ray's C++ writes to standard error: a paragraph for each failed try."""
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123
        kept = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)

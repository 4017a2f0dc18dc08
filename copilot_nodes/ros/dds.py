"""How a node's DDS is set up: who can see it, and by what transport."""

import os
import socket
from contextlib import suppress
from pathlib import Path

from copilot_core.files.paths import config_dir
from copilot_nodes.session import NETWORK_VARIABLE

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
ROOMY = 16 << 20  # bytes: a quarter of a second of two raw colour and depth cameras


def configure_dds() -> None:
    """Keep to this computer unless the session opted out. Call this before `rclpy.init`.

    Either way, avoid Fast DDS's shared memory: through it, a killed copilot can freeze the bridge.
    """
    if os.environ.get(NETWORK_VARIABLE) == "1":
        os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
        return
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.pop("ROS_STATIC_PEERS", None)
    # That range brings its own transports, whatever FASTDDS_BUILTIN_TRANSPORTS says.
    if not any(map(os.environ.get, PROFILE_VARIABLES)):
        os.environ |= dict.fromkeys(PROFILE_VARIABLES, str(config_dir() / "fastdds_loopback.xml"))


def enlarge_buffers() -> int:
    """Let this process's UDP sockets hold whole images. Call this once a node exists.

    Linux's default is a quarter of a 640 x 480 frame, and what overflows takes other topics'
    messages with it. A profile cannot do this: the LOCALHOST range adds a transport of its own,
    and a lab may have its own profile or middleware.

    Returns:
        The bytes that each socket was granted, which `net.core.rmem_max` limits.
    """
    granted = []
    for entry in list(Path("/proc/self/fd").glob("*")):
        with suppress(OSError):  # It has been closed since, or is no socket.
            if not str(entry.readlink()).startswith("socket:"):
                continue
            with socket.fromfd(int(entry.name), socket.AF_INET, socket.SOCK_DGRAM) as copy:
                if copy.getsockopt(socket.SOL_SOCKET, socket.SO_PROTOCOL) == socket.IPPROTO_UDP:
                    if copy.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) < ROOMY:
                        copy.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, ROOMY)
                    # Linux reports twice the grant, the rest being for its own bookkeeping.
                    granted.append(copy.getsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF) // 2)
    return min(granted, default=ROOMY)

"""How a node's DDS is set up: who can see it, and by what transport."""

import os

from copilot_core.paths import config_dir
from copilot_nodes.session import NETWORK_VARIABLE

_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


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
    if not any(map(os.environ.get, _PROFILE_VARIABLES)):
        os.environ |= dict.fromkeys(_PROFILE_VARIABLES, str(config_dir() / "fastdds_loopback.xml"))

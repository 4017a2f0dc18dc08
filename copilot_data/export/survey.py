"""What an export needs of a bag beyond its motion: cameras, and who drove."""

from collections.abc import Callable

import numpy as np

from copilot_core.arrays import Array
from copilot_core.topics import CAMERA_INFO, IMAGES, STATUS
from copilot_data.bags.bag import Bag
from copilot_data.bags.reading.messages import RawMessage
from copilot_data.bags.streams import Stream, decode


class Survey:
    """One pass through a bag.

    Attributes:
        firsts: The first message on each topic of images or of CameraInfo.
    """

    def __init__(
        self, bag: Bag, status: str, operator: str, stamps: Callable[[str], Array]
    ) -> None:
        """Read the bag.

        Args:
            bag: The bag.
            status: The topic of the bridge's status, or empty.
            operator: The topic of the operator's status, or empty.
            stamps: Gives the stamps of a topic's messages, in the order stored.
        """
        self.firsts: dict[str, RawMessage] = {}
        self._status, self._operator, self._stamps = status, operator, stamps
        self._following: list[float] = []
        self._by_policy: list[float] = []
        for raw in bag.messages():
            if raw.type in (*IMAGES, CAMERA_INFO):
                self.firsts.setdefault(raw.topic, raw)
            elif raw.topic == status and raw.type == STATUS:
                values = {pair.key: pair.value for pair in decode(bag, raw).values}
                led = values.get("mode") == "following" and values.get("homing") != "moving"
                self._following.append(led if "mode" in values else np.nan)
            elif raw.topic == operator and raw.type == STATUS:
                driver = {pair.key: pair.value for pair in decode(bag, raw).values}.get("driver")
                self._by_policy.append(driver == "policy" if driver else np.nan)

    def following(self) -> Stream | None:
        """Return 1 while the bridge passed the operator's commands on, if the bag tells."""
        return self._flags(self._following, self._status)

    def by_policy(self) -> Stream | None:
        """Return 1 while a policy drove in the operator's place, if the session had one."""
        return self._flags(self._by_policy, self._operator)

    def _flags(self, values: list[float], topic: str) -> Stream | None:
        flags = np.array(values, float)[:, None]
        if not (valid := np.isfinite(flags[:, 0])).any():
            return None
        stamps, index = np.unique(self._stamps(topic)[valid], return_index=True)
        return Stream("number", stamps, flags[valid][index], int((~valid).sum()))

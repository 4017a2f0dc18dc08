"""The recorder node: one bag per episode."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from copilot_core.topics import RECORDED
from copilot_data.storage import RawMessage
from copilot_nodes.node import ERROR, OK, Health, RigNode, run_node
from copilot_nodes.recording import Recording

_QUEUE = 200  # messages per topic: two seconds' worth, while the disk is slow
_OUTCOMES = {"success": "success", "failure": "failure", "discard": "discarded"}


class RecorderNode(RigNode):
    """Connects a `Recording` to the graph."""

    def __init__(self) -> None:
        super().__init__("recorder")
        needed = tuple(map(self.resolve_topic_name, ("operator/pose", "robot/pose")))
        self._recording = Recording(Path(self.setting("record", "bags")).expanduser(), needed)
        self._labels = {name: self.setting(name, "") for name in ("device", "copilot")}
        self.declare_parameter("operator", "")
        self._labels |= {"task": self.task.name, "sentence": self.task.sentence}
        self._labels |= {"robot": self.profile.name}
        if copilot := self._labels["copilot"]:
            self._labels["copilot"] = Path(copilot).resolve().name
        for topic, kind in RECORDED.items():
            keep = partial(self._keep, self.resolve_topic_name(topic), kind)
            self.listen(topic, keep, raw=True, depth=_QUEUE)
        self.watch("operator/status", "copilot/status", "sim/status")
        self.offer("recorder/status")
        self.every(0.5, self._tell)
        self._serve("start", lambda: self._recording.start(self.now()))
        self._serve("undo", self._recording.undo)
        for service, outcome in _OUTCOMES.items():
            self._serve(service, partial(self._finish, outcome))

    def health(self) -> Health:
        """Return whether an episode is being recorded."""
        recording = self._recording
        values = recording.values()
        if recording.failure:
            return ERROR, recording.failure, values
        return OK, f"recording {recording.episode}" if recording.episode else "idle", values

    def close(self) -> None:
        """Keep an open episode, marked as interrupted."""
        if self._recording.episode:
            self._finish("interrupted")

    def _tell(self) -> None:
        self.send_status("recorder/status", self.health())

    def _serve(self, name: str, action: Callable[[], tuple[bool, str]]) -> None:
        def act() -> tuple[bool, str]:
            answer = action()
            self._tell()
            return answer

        self.serve(f"recorder/{name}", act)

    def _keep(self, topic: str, kind: str, data: bytes) -> None:
        self._recording.add(RawMessage(topic, kind, self.now(), data))

    def _finish(self, outcome: str) -> tuple[bool, str]:
        labels, copilot = dict(self._labels), self.status_of("copilot/status")
        labels["operator"] = self.get_parameter("operator").value or self.status_of(
            "operator/status"
        ).get("operator", "")
        labels |= {"gain": copilot.get("gain", "0.0"), "copilot_sha256": copilot.get("policy", "")}
        labels |= {f"sim_{key}": value for key, value in self.status_of("sim/status").items()}
        done, sentence = self._recording.finish(outcome, labels)
        self.get_logger().info(sentence)
        return done, sentence


def main() -> int:
    """Run the node."""
    return run_node(RecorderNode)


if __name__ == "__main__":
    sys.exit(main())

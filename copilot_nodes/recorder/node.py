"""The recorder node: one bag per episode."""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rcl_interfaces.srv import SetParameters
from rclpy.serialization import serialize_message
from std_msgs.msg import String

from copilot_core.cameras import parse_cameras
from copilot_core.files.config import read_settings
from copilot_data.bags.reading.messages import RawMessage
from copilot_data.bags.writing.bag_file import LATCHED, standard_channel
from copilot_nodes.recorder.episodes import Recording
from copilot_nodes.recorder.recorded_topics import list_sources
from copilot_nodes.recorder.subscriptions import Subscriptions
from copilot_nodes.recorder.trainees import Trainees
from copilot_nodes.recorder.verdict import Verdict
from copilot_nodes.ros.dds import ROOMY, enlarge_buffers
from copilot_nodes.ros.node import ERROR, OK, WARN, Health, RigNode, run_node

_OUTCOMES = {"success": "success", "failure": "failure", "discard": "discarded"}
_STRING = "std_msgs/msg/String"
_ENOUGH = 4 << 20  # bytes of socket buffer, for two raw 640 x 480 cameras with depth


class RecorderNode(RigNode):
    """Connects a `Recording` to the graph."""

    def __init__(self) -> None:
        super().__init__("recorder")
        cameras = parse_cameras(self.setting("cameras", ""))
        sources = list_sources(cameras, self.setting("topics", ""), self.resolve_topic_name)
        folder = Path(self.setting("record", "bags")).expanduser()
        self._recording = Recording(folder, (), sources, self.setting("storage", ""))
        for result in self._recording.recovered:
            self.get_logger().info(result.sentence)
        self._trainees: Trainees | None = None
        if self.setting("fade", False):  # The bags are read here, where no command waits for it.
            self._trainees = Trainees(folder, self.task.name, self.setting("gain", 1.0))
        self._inlets = Subscriptions(self, sources, self._recording)
        if enlarge_buffers() < _ENOUGH and cameras:
            cure = f"run `sudo sysctl -w net.core.rmem_max={ROOMY}`, then restart"
            self._recording.streams.loss_cure = cure
            self.get_logger().warning(f"raw images may overflow Linux's UDP buffers: {cure}")
        self._fixed_labels = self._session_labels()
        self.declare_parameter("operator", "")
        if parts := self.setting("parts", ""):
            self._keep_calibration(Path(parts).expanduser())
        self._told: object = None
        self._verdict = Verdict({})

        self.watch("operator/status", "copilot/status", "sim/status")
        self.offer("recorder/status")
        self._serve("start", self._start)
        self._serve("undo", self._recording.undo)
        self.serve("recorder/list", self._recording.closed.listed)
        self.create_service(SetParameters, "recorder/relabel", self._relabel)
        for service, outcome in _OUTCOMES.items():
            self._serve(service, partial(self._finish, outcome))
        self.every(0.025, self._inlets.drain)
        self.every(0.1, self._tick)
        self.every(0.5, self._look)

    def health(self) -> Health:
        """Return whether an episode is being recorded, and what has been collected."""
        recording = self._recording
        values = recording.values() | {"operator": self._operator()}
        if self._trainees:
            values |= self._trainees.level(values["operator"]).values()
        if recording.failure:
            return ERROR, recording.failure, values
        if recording.warnings:
            return WARN, "; ".join(recording.warnings), values
        return OK, f"recording {recording.episode}" if recording.episode else "idle", values

    def close(self) -> None:
        """Keep an open episode, marked as interrupted."""
        if self._recording.episode:
            self._inlets.drain()
            self.get_logger().info(self._finish("interrupted")[1])
        self._inlets.close()

    def _session_labels(self) -> dict[str, str]:
        sentence, copilot = self.setting("sentence", ""), self.setting("copilot", "")
        policy = self.setting("policy", "")
        return {
            "task": sentence or self.task.name,
            "sentence": sentence or self.task.sentence,
            "robot": self.profile.name,
            "device": self.setting("device", ""),
            "copilot": Path(copilot).resolve().name if copilot else "",
            "shadow": str(self.setting("shadow", False)).lower(),
        } | ({"policy": Path(policy).resolve().name} if policy else {})

    def _keep_calibration(self, path: Path) -> None:
        text = String(data=read_settings(path))
        topic = self.resolve_topic_name("calibration/parts")
        self._recording.channels[topic] = standard_channel(_STRING)._replace(qos=LATCHED)
        message = RawMessage(topic, _STRING, time.time_ns(), serialize_message(text))
        self._recording.add(message, lasting=1)

    def _operator(self) -> str:
        named = self.get_parameter("operator").value
        return named or self.status_of("operator/status").get("operator", "")

    def _labels(self) -> dict[str, str]:
        copilot = self.status_of("copilot/status")
        return self._fixed_labels | {
            "operator": self._operator(),
            "copilot": copilot.get("name", self._fixed_labels["copilot"]),
            "copilot_sha256": copilot.get("policy", ""),
        }

    def _start(self) -> tuple[bool, str]:
        if not self._recording.episode:
            self._verdict = Verdict(self.status_of("sim/status"))
        return self._recording.start(time.time_ns(), self._labels())

    def _finish(self, outcome: str) -> tuple[bool, str]:
        self._verdict.hear(self.status_of("sim/status"))
        return self._recording.finish(outcome, self._labels() | self._verdict.labels())

    def _serve(self, name: str, action: Callable[[], tuple[bool, str]]) -> None:
        def act() -> tuple[bool, str]:
            self._inlets.drain()
            done, sentence = action()
            if name != "start":
                self._note_change(sentence)
            self._tell()
            return done, sentence

        self.serve(f"recorder/{name}", act)

    def _relabel(self, request: Any, response: Any) -> Any:
        """ROS has no other standard service that takes text: a name is an episode's."""
        for pair in request.parameters:
            done, sentence = self._recording.closed.relabel(pair.name, pair.value.string_value)
            response.results.append(SetParametersResult(successful=done, reason=sentence))
            self._note_change(sentence)
        self._tell()
        return response

    def _note_change(self, sentence: str) -> None:
        self.get_logger().info(sentence)
        if self._trainees:
            self._trainees.look()

    def _tick(self) -> None:
        now = time.time_ns()
        self._inlets.drain()
        self._verdict.hear(self.status_of("sim/status"))
        self._recording.tick(now, self._labels() if self._recording.episode else None)
        if (self._recording.failure, self._recording.warnings) != self._told:
            self._tell()

    def _look(self) -> None:
        self._inlets.look()
        self._tell()

    def _tell(self) -> None:
        self._told = (self._recording.failure, self._recording.warnings)
        self.send_status("recorder/status", self.health())


def main() -> int:
    """Run the node."""
    return run_node(RecorderNode)


if __name__ == "__main__":
    sys.exit(main())

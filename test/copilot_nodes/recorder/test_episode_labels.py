"""What the recorder says of an episode comes from that episode."""

import pytest

from copilot_core.topics import STATUS
from copilot_data.bags.bag import Bag
from copilot_data.bags.reading.messages import RawMessage, typestore
from copilot_nodes.recorder.episodes import Recording
from copilot_nodes.recorder.verdict import Verdict

from support.bags import EPOCH, POSE, make, serialise


def step(gain=1.0, enabled=True, correction=0.0):
    values = {"gain": gain, "enabled": str(enabled).lower()}
    values["effective_gain"] = gain if correction else 0.0
    pairs = [make("diagnostic_msgs/KeyValue", key, str(value)) for key, value in values.items()]
    status = make("diagnostic_msgs/DiagnosticStatus", 0, "copilot", "", "", pairs)
    data = bytes(typestore().serialize_cdr(status, STATUS))
    residual = serialise(POSE, EPOCH, [correction, 0, 0, 0, 0, 0, 1])
    return [
        RawMessage("/left/copilot/status", STATUS, EPOCH, data),
        RawMessage("/left/copilot/residual", POSE, EPOCH, residual),
    ]


@pytest.mark.parametrize(
    ("messages", "shadow", "assisted", "gain"),
    [
        (step(enabled=False), "false", False, "0.0"),
        (step(0.8, correction=0.002) + step(0.0), "false", True, "0.8"),
        (step(0.5, correction=0.002) + step(enabled=False), "false", True, "0.5"),
        (step(0.6), "false", False, "0.6"),
        (step(correction=0.002), "true", False, "1.0"),
        (step(correction=0.002)[:1], "false", True, "1.0"),
        ([], "false", False, "0.0"),
    ],
    ids=[
        "off",
        "turned down at the end",
        "switched off at the end",
        "idle",
        "shadow",
        "status",
        "dead",
    ],
)
def test_assistance_is_what_was_applied(tmp_path, messages, shadow, assisted, gain):
    recording = Recording(tmp_path)
    for episode in (step(correction=0.004), messages):
        recording.start(EPOCH, {"copilot": "peg", "shadow": shadow})
        for message in episode:
            recording.add(message)
        recording.finish("success", {})
    bag = Bag(tmp_path / "ep_0002")
    assert (bag.assisted, bag.recorded["gain"]) == (assisted, gain)


@pytest.mark.parametrize(
    ("heard", "labels"),
    [
        ("running 0 0, running 3 5, success 7.5 12", "success 7.50 12.0"),
        ("running 0 0, timeout 20 0", "timeout 20.00 0.0"),
        ("success 7.5 12, success 7.5 12", ""),
        ("force 7.5 50, running 0 0, success 9 8", "success 9.00 8.0"),
        ("running 5 30, running 0 0, success 9 8", "success 9.00 8.0"),
        ("running 5 30, success 9 30", "success 4.00"),
        ("running 5 30, force 9 45", "force 4.00 45.0"),
        ("running 15 3, timeout 20 9", ""),
        ("running 0 0, success 7.5 12, running 0 0", "success 7.50 12.0"),
    ],
)
def test_a_verdict_is_not_inherited(heard, labels):
    keys = ("outcome", "seconds", "peak_force")
    first, *rest = (dict(zip(keys, each.split(), strict=True)) for each in heard.split(","))
    verdict = Verdict(first)
    for status in rest:
        verdict.hear(status)
    assert " ".join(verdict.labels().values()) == labels


def test_a_real_robot_has_no_verdict():
    verdict = Verdict({})
    verdict.hear({})
    assert verdict.labels() == {}

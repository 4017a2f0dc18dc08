"""The faults, and what each must lead to."""

import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple

import fault_wires as wires
from fault_peg import PegRig
from std_msgs.msg import Bool

from copilot_core.errors import UserError
from copilot_nodes.ros.messages import message_class
from copilot_nodes.session import BAD_INPUT

_SPINNERS = 48


class Answer(StrEnum):
    """What the arm must do."""

    HOLD = "hold"  # in time, and until the next press
    HOLD_AFTER = "hold on return"  # The bridge itself is out, and can send nothing until then.
    STOP = "stop"  # within a second, however busy the computer is
    PLAIN = "plain teleoperation"
    CARRY_ON = "carry on"
    EITHER = "carry on or hold"


class Fault(NamedTuple):
    """`lasting` is a context in which the fault is present."""

    group: str
    name: str
    answer: Answer
    lasting: Callable[[PegRig], AbstractContextManager[None]]


@contextmanager
def _tampered(topic: str, spoil: wires.Spoiler, rig: PegRig) -> Iterator[None]:
    rig.wires.tampering = wires.Tampering(topic, spoil)
    yield
    rig.wires.tampering = None


@contextmanager
def _frozen(node: str, rig: PegRig) -> Iterator[None]:
    rig.processes[node].send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        rig.processes[node].send_signal(signal.SIGCONT)


@contextmanager
def _restarted(node: str, number: int, rig: PegRig) -> Iterator[None]:
    rig.processes[node].send_signal(number)
    yield
    rig.restart(node)


@contextmanager
def _corrupt_bundle(rig: PegRig) -> Iterator[None]:
    """The copilot is restarted with a network that has had one byte changed."""
    with _restarted("copilot", signal.SIGTERM, rig), tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(rig.bundle, Path(scratch, "copilot"))
        network = bytearray((folder / "policy.onnx").read_bytes())
        network[rig.rng.randrange(len(network))] ^= 0xFF
        (folder / "policy.onnx").write_bytes(network)
        old = rig.processes["copilot"]
        rig.start("copilot", copilot=str(folder))
        yield
        new = rig.processes["copilot"]
        rig.require(lambda: None not in (old.poll(), new.poll()), "the corrupt copilot ends")
        if new.returncode != BAD_INPUT:
            raise UserError(f"a corrupt copilot ended with {new.returncode}, and was not refused.")


@contextmanager
def _second_publisher(topic: str, rig: PegRig) -> Iterator[None]:
    """It says what the first says, but 1 cm aside or always pressed, so that all looks valid."""
    outlet = rig.create_publisher(message_class(topic), wires.wired(topic), 1)

    def echo(message: object) -> None:
        if outlet not in rig.publishers:  # The message was queued before the fault ended.
            return
        if isinstance(message, Bool):
            message.data = True
        else:
            message.pose.position.x += 0.01  # type: ignore[attr-defined]
        outlet.publish(message)

    listener = rig.listen(topic, echo)
    yield
    rig.destroy_subscription(listener)
    rig.destroy_publisher(outlet)


@contextmanager
def _starved(_: PegRig) -> Iterator[None]:
    with ExitStack() as spinners:
        for _number in range(_SPINNERS):
            spinner = spinners.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            spinners.callback(spinner.kill)
        yield


@contextmanager
def _stopped(
    meanwhile: Callable[[PegRig], AbstractContextManager[None]], rig: PegRig
) -> Iterator[None]:
    with meanwhile(rig):
        rig.wait(0.2)
        rig.began = time.time()
        rig.call("robot/stop")
    yield


def _on_wires(group: str, answer: Answer, topic: str, **ways: wires.Spoiler) -> list[Fault]:
    return [
        Fault(group, f"{topic}: {name}", answer, partial(_tampered, topic, spoil))
        for name, spoil in ways.items()
    ]


def _on_node(node: str, answer: Answer) -> list[Fault]:
    ways = {
        "killed": partial(_restarted, node, signal.SIGKILL),
        "restarted": partial(_restarted, node, signal.SIGTERM),
        "frozen": partial(_frozen, node),
    }
    group = f"{node} killed, restarted or frozen"
    return [Fault(group, f"{node}: {name}", answer, way) for name, way in ways.items()]


def _rival(group: str, answer: Answer, topic: str) -> Fault:
    return Fault(group, f"{topic}: rival", answer, partial(_second_publisher, topic))


_LOST = {"dropped": wires.dropped(1), "delayed": wires.delayed(0.3)}
_INVALID = {"nan": wires.nan, "zero": wires.zero_quaternion, "metre": wires.moved(aside=1)}
_JUMPS = {"14 cm": wires.moved(up=-0.14), "90 deg": wires.turned(90), "179 deg": wires.turned(179)}
_CLOCK = {"clock back": wires.clock_set(-3600), "clock on": wires.clock_set(3600)}
_SPOILT = _LOST | _INVALID | _CLOCK
_FRAME = {"frame": wires.wrong_frame}
_UNTIDY = {"lossy": wires.dropped(0.2), "reordered": wires.reordered, "twice": wires.duplicated}
_COMMAND, _RIVAL = "commands lost, late or invalid", "a second publisher of commands"
_TARGET, _SENSED = "the copilot's targets lost, late, invalid or rivalled", "its inputs spoilt"
_JUMP, _BUSY = "a jump, or a change of frame", "a stop, in a flood or on a starved processor"
_FLOOD = partial(_tampered, "target/pose", wires.flooded)
_MILD = "a fifth lost, reordered, or duplicated"

FAULTS = [
    *_on_wires(_COMMAND, Answer.HOLD, "input/pose", **_SPOILT),
    *_on_wires(_COMMAND, Answer.HOLD, "operator/pose", **_SPOILT, **_FRAME),
    *_on_wires(_COMMAND, Answer.HOLD, "input/engaged", **_LOST),
    *_on_wires(_COMMAND, Answer.HOLD, "operator/engaged", **_LOST),
    *_on_wires(_JUMP, Answer.HOLD, "input/pose", **_JUMPS, **_FRAME),
    *_on_wires(_JUMP, Answer.HOLD, "operator/pose", **_JUMPS),
    Fault(_BUSY, "robot/stop: flooded", Answer.STOP, partial(_stopped, _FLOOD)),
    Fault(_BUSY, "robot/stop: starved", Answer.STOP, partial(_stopped, _starved)),
    *(
        _rival(_RIVAL, Answer.HOLD, f"{source}/{what}")
        for source in ("input", "operator")
        for what in ("pose", "engaged")
    ),
    *_on_node("teleop_input", Answer.HOLD),
    *_on_node("robot_bridge", Answer.HOLD_AFTER),
    *_on_node("copilot", Answer.PLAIN),
    Fault("a corrupt bundle", "bundle: corrupt", Answer.PLAIN, _corrupt_bundle),
    *_on_wires(_TARGET, Answer.PLAIN, "target/pose", **_SPOILT, **_FRAME),
    _rival(_TARGET, Answer.PLAIN, "target/pose"),
    *_on_wires(_SENSED, Answer.PLAIN, "scene/fixed_pose", **_INVALID, **_FRAME),
    *_on_wires(_SENSED, Answer.PLAIN, "scene/fixed_pose", dropped=wires.dropped(1)),
    *_on_wires(_SENSED, Answer.PLAIN, "robot/wrench", nan=wires.nan, **_LOST),
    *_on_wires(_MILD, Answer.CARRY_ON, "operator/pose", **_UNTIDY),
    *_on_wires(_MILD, Answer.CARRY_ON, "target/pose", **_UNTIDY),
    *_on_node("recorder", Answer.CARRY_ON),
    Fault("a starved processor", "processor: starved", Answer.EITHER, _starved),
]

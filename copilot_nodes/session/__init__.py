"""One description of a live session, from which both `ros2 launch` and `run` start the nodes.

`ros2 launch` imports this under the system's Python, so it needs only the standard library.
"""

import json
import os
import re
import signal
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, Self

from copilot_core.cameras import is_topic, parse_cameras
from copilot_core.errors import UserError, suggest
from copilot_core.files.paths import presets

BAD_INPUT = 2  # the exit status that goes with a UserError
NETWORK_VARIABLE = "TELEOP_COPILOT_NETWORK"
PARENT_VARIABLE = "TELEOP_COPILOT_PARENT"
COPILOT_DIED = "the copilot died; this is now plain teleoperation."
USUAL_TASK = "peg"
DEVICES = ("sim", "topic")  # the two that need no preset


class NodeSpec(NamedTuple):
    """A process to start. Its name is that of its node, its executable and its folder."""

    name: str
    parameters: dict[str, str | int | float | bool]

    def ros_arguments(self) -> list[str]:
        """Return the parameters as ROS arguments. Text is quoted, so that 007 stays text."""
        values = {k: json.dumps(v, ensure_ascii=False) for k, v in self.parameters.items()}
        return [word for key, value in values.items() for word in ("-p", f"{key}:={value}")]


def _argument(default: Any, text: str) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass(frozen=True)
class Session:
    """Each field is a launch argument, and a flag of `teleop-copilot run`."""

    task: str = _argument("", "a shipped task or a YAML file (default: the copilot's own, or peg)")
    robot: str = _argument("sim", "a shipped robot profile, or a profile's YAML file")
    device: str = _argument("sim", "a shipped device such as keyboard, or a preset's YAML file")
    copilot: str = _argument("", "a copilot's folder, or a shipped one's name")
    gain: float = _argument(1.0, "the share of the copilot's correction to apply, 0 to 1")
    record: str = _argument("", "a folder to record one bag per episode into")
    operator: str = _argument("", "the operator's id, stored with each episode")
    pilot: str = _argument("demonstrator", "who the sim device is: a family, or module:Class")
    episodes: int = _argument(0, "how many the sim device performs; 0 goes on until Ctrl-C")
    seed: int = _argument(0, "for the simulated scenes and operator")
    namespace: str = _argument("", "a ROS namespace, for a second rig")
    network: bool = _argument(False, "let other computers see the graph; by default none can")
    seat: str = _argument("", "where the operator sits: behind, front, left, right, or degrees")
    console: str = _argument("auto", "the web console's [HOST:]PORT; auto finds a port; or off")
    tls: str = _argument("", "serve the console over https: self-signed, or CERT.pem,KEY.pem")
    cameras: str = _argument("", "wrist and scene if simulated, else NAME=/topic; with commas")
    parts: str = _argument("", "a YAML file that says where the parts' poses come from")
    shadow: bool = _argument(False, "show and record the copilot's correction, but apply none")
    sentence: str = _argument("", "names a task that has no model, for recording and export")
    topics: str = _argument("", "more topics to record, of any type, with commas")
    storage: str = _argument("", "record through rosbag2_py, with this storage plug-in")
    fade: bool = _argument(False, "lower the gain as each operator succeeds; raise it if they fail")
    sitting: str = _argument("", "a participant's file in a user study; `study` gives it")
    policy: str = _argument("", "made by `imitate` or LeRobot, or module:Class; it needs a deadman")
    policy_python: str = _argument("", "the Python that runs such a policy, if it is not ours")
    play: bool = _argument(False, "free play in simulation: no time limit, and a guide")

    def __post_init__(self) -> None:
        object.__setattr__(self, "task", self.task or _own_task(self.copilot))
        devices = [*DEVICES, *presets("devices")]
        if self.device not in devices and not self.device.lower().endswith((".yaml", ".yml")):
            raise UserError(f"there is no device {self.device}. {suggest(self.device, devices)}")
        parse_cameras(self.cameras)
        for topic in filter(None, map(str.strip, self.topics.split(","))):
            if not is_topic(topic):
                raise UserError(f"{topic} is no ROS topic: give names such as /tf, with commas.")
        if (self.topics or self.storage) and not self.record:
            raise UserError("topics and storage are the recorder's: give a folder to record into.")
        if self.shadow and not self.copilot:
            raise UserError("shadow mode shows what a copilot would do: give a copilot.")
        if self.fade and not (self.copilot and self.record):
            raise UserError(
                "fading sets a copilot's gain by the recorded outcomes: give a copilot, and a "
                "folder to record into."
            )
        if self.sitting and not (self.copilot and self.record):
            raise UserError(
                "a study session needs a copilot and a folder: use `teleop-copilot study`."
            )
        if self.sitting and (self.device == "sim" or self.console == "off"):
            raise UserError("a study needs a person at the console: give a device, and a console.")
        if self.policy and self.device == "sim":
            raise UserError(
                "a policy needs a person on the deadman: give a device such as keyboard."
            )
        if self.policy_python and not self.policy:
            raise UserError("that Python is for running a policy: give one.")
        if self.policy and (self.fade or self.sitting):
            raise UserError("a study and fading judge the operator: leave out the policy.")
        if self.play and (self.device == "sim" or self.sitting):
            raise UserError("free play is for a person, outside a study: leave out play.")
        if self.sentence and self.copilot and self.task != "any":
            raise UserError("a copilot needs its task's model: leave out the sentence.")
        if not 0 <= self.gain <= 1:
            raise UserError(f"the gain is {self.gain}: give a number from 0 to 1.")
        for name, most in (("episodes", 10**6), ("seed", 2**32 - 1)):
            if not 0 <= getattr(self, name) <= most:
                raise UserError(f"{name} is out of range: give 0 or more, up to {most:,}.")
        if not re.fullmatch(r"(/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*)?/?", self.namespace, re.ASCII):
            raise UserError(f"{self.namespace} is no ROS namespace: use letters, digits and _.")

    @classmethod
    def from_text(cls, values: dict[str, str]) -> Self:
        """Make a session from launch arguments, which are all text."""
        given = (spec for spec in fields(cls) if spec.name in values)
        return cls(**{s.name: from_text(s.name, values[s.name], s.default) for s in given})

    @property
    def ros_namespace(self) -> str:
        """The namespace, absolute."""
        return "/" + self.namespace.strip("/")

    def nodes(self) -> list[NodeSpec]:
        """Return the processes that make up the session."""

        def spec(name: str, *keys: str) -> NodeSpec:
            values = {key: getattr(self, key) for key in ("task", "robot", *keys)}
            values |= {"gain": float(self.gain)} if "gain" in keys else {}
            return NodeSpec(name, {key: value for key, value in values.items() if value != ""})

        simulated = ("pilot", "episodes", "seed", "copilot", "record")
        driven = ("policy", "policy_python", "cameras") if self.policy else ()
        specs = [
            spec("robot_bridge", "seed", "device", "parts", "shadow", "copilot"),
            spec("teleop_input", "device", "seat", *simulated, *driven),
        ]
        if self.play or self.sitting:  # In a study, the console keeps the time.
            specs[0].parameters["untimed"] = True
        if self.copilot:
            specs.append(spec("copilot", "copilot", "gain", "fade"))
        if self.record:
            labels = ("device", "operator", "copilot", "shadow", "sentence", "parts", "policy")
            kept = ("record", "cameras", "topics", "storage")
            specs.append(spec("recorder", *kept, *labels, *(("fade", "gain") * self.fade)))
        if any(camera.simulated for camera in parse_cameras(self.cameras)):
            specs.append(spec("sim_cameras", "cameras", "parts"))
        if self.parts:
            specs.append(spec("part_poses", "parts", "cameras"))
        if self.console != "off":
            shown = ("device", "copilot", "shadow", "record", "operator", "sentence", "sitting")
            specs.append(spec("console", "console", "tls", "cameras", "play", "parts", *shown))
        return specs

    def environment(self) -> dict[str, str]:
        """Return the variables that every node gets."""
        # The nodes' arrays are tiny, and idle BLAS threads would spin on the other nodes' cores.
        return {NETWORK_VARIABLE: str(int(self.network)), "OPENBLAS_NUM_THREADS": "1"}


def from_text(name: str, text: str, default: Any) -> Any:
    """Return a launch argument as a value of its default's type."""
    kind = type(default)
    try:
        return {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError) as error:
        raise UserError(f"{name}:={text} is not valid: give a value like {default}.") from error


def _own_task(copilot: str) -> str:
    """Return the task that a copilot trained on. What is wrong with its folder is said later."""
    if not copilot:
        return USUAL_TASK
    folder = Path(copilot).expanduser()
    if not (folder / "manifest.json").is_file():
        folder = presets("copilots").get(copilot, folder)
    try:
        name = json.loads((folder / "manifest.json").read_bytes())["task"]["name"]
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return USUAL_TASK
    if name not in presets("tasks"):
        raise UserError(f"{copilot} is a copilot for {name}: give that task's file as the task.")
    return str(name)


def misspelt(names: Iterable[str]) -> list[str]:
    """Return a warning for each launch argument that is nearly one of ours.

    `ros2 launch` accepts any name, and a file that includes ours has arguments of its own.
    """
    ours = [spec.name for spec in fields(Session)]
    return [
        f"{name}:= is no argument of this session and is ignored. Did you mean {near}:=?"
        for name in names
        if name not in ours
        for near in get_close_matches(name.lower(), ours, n=1, cutoff=0.75)
    ]


def require_domain() -> None:
    """Refuse a ROS_DOMAIN_ID that DDS has no ports for."""
    domain = os.environ.get("ROS_DOMAIN_ID", "").strip() or "0"
    if not domain.isdecimal() or int(domain) > 232:
        raise UserError(f"ROS_DOMAIN_ID is {domain}: set it to a number from 0 to 232.")


def exit_status(returncode: int) -> int:
    """Return a node's exit status. The alarm ends only one that has finished its work."""
    return 0 if returncode == -signal.SIGALRM else returncode


def ends_session(node: str, status: int) -> bool:
    """Return whether a node's exit takes the others with it.

    A copilot that dies leaves plain teleoperation behind. One that refused to start does not:
    the operator would believe that they are assisted.
    """
    return node != "copilot" or status == BAD_INPUT

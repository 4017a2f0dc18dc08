"""One topic or tf frame as a stream that follows our conventions."""

from dataclasses import replace

import numpy as np

from copilot_core.errors import UserError, suggest
from copilot_core.geometry import cross, rotate
from copilot_data.mapping import sanity
from copilot_data.mapping.map_file import METRES, MapFile, Source
from copilot_data.mapping.tf import Tree
from copilot_data.mapping.twist import integrate
from copilot_data.reading.logs import Log
from copilot_data.resample import resample
from copilot_data.streams import OTHER_CLOCK, Contents, Stream, to_stream

_FINGERS = 2  # joints that a gripper's own JointState may have


class Sources:
    """Reads the roles of one bag. The robot's pose goes first: the rest is brought into its frame.

    Attributes:
        assumed: A sentence for each thing that had to be assumed.
    """

    def __init__(self, contents: Contents, topic_map: MapFile) -> None:
        self._contents, self._map, self._path = contents, topic_map, contents.bag.path
        self._base = topic_map.settings.base_frame.lstrip("/")
        self._robot: Stream | None = None
        self._offset = 0  # ns from the recorder's clock to that of the stamps
        self.assumed: list[str] = []

    def read(self, role: str, topic: str) -> Stream:
        """Return the stream of a topic whose kind suits the role."""
        source = self._map.sources.get(role, Source())
        if topic in self._contents.links:
            stream = self._from_tf(role, topic, source)
        else:
            log = self._in_si(self._log(role, topic, source), source)
            # A taught pose may keep its stamp for hours.
            stream = self._stream(log, topic, timed=not role.startswith("scene/"))
            if len(log.frames) > 1 and log.kind != "number":
                raise UserError(
                    f"{self._path}: {topic} changes between the frames {' and '.join(log.frames)}: "
                    "name another topic in --map, or trim the bag to one of them."
                )
            self._check(role, topic, stream, source)
            if stream.kind == "pose" and role != "copilot/residual":
                stream = self._in_base(topic, stream)
            elif stream.kind == "twist":
                stream = self._from_twist(topic, stream, source)
            elif stream.kind == "wrench":
                stream = self._in_base_axes(topic, stream, source)
        if role == "robot/pose":
            self._robot = stream
        return stream

    def _log(self, role: str, topic: str, source: Source) -> Log:
        joints = self._contents.joints.get(topic, {})
        if source.frame:
            raise UserError(f"{self._path}: {topic} is not tf: in --map, give {role} no frame.")
        if source.joint in joints:
            return joints[source.joint]
        if source.joint:
            cure = suggest(source.joint, joints) if joints else "It names no joints at all."
            raise UserError(f"{self._path}: {topic} has no joint {source.joint}. {cure}")
        if len(joints) > _FINGERS and role in self._map:
            raise UserError(
                f"{self._path}: {topic} has the joints {', '.join(joints)}. Name one in --map: "
                f"`{role}: {{topic: {topic}, joint: {list(joints)[-1]}}}`."
            )
        return self._contents.logs[topic]

    def _in_si(self, log: Log, source: Source) -> Log:
        metre, radian = METRES[source.length], np.pi / 180 if source.angle == "deg" else 1
        values = log.values * {
            "pose": [metre] * 3 + [1] * 4,
            "twist": [metre * source.speed] * 3 + [radian * source.angular_speed] * 3,
            "wrench": [1] * 3 + [metre] * 3,
            "number": [1],
        }[log.kind]  # fmt: skip
        if log.kind == "pose" and source.quaternion == "wxyz":
            values[:, 3:] = np.roll(values[:, 3:], -1, axis=1)
        return log._replace(values=values)

    def _stream(self, log: Log, name: str, timed: bool = True) -> Stream:
        stamped = log.stamps != 0
        if by_receipt := self._map.settings.stamps == "received":
            log = log._replace(stamps=np.zeros_like(log.stamps))
        elif not stamped.any():
            log = log._replace(stamps=log.received + self._offset)
            timing = self._contents.timing.get(name)
            if timed and timing and timing.stamps is not None:
                self.assumed.append(f"{name} has zero stamps, so its times of receipt are used")
        elif timed and len(log.stamps) > 1 and not self._robot and not self._offset:
            offset = int(np.median((log.stamps - log.received)[stamped]))
            self._offset = offset if abs(offset) > OTHER_CLOCK else 0
        if timed and (fault := sanity.clock_fault(log)):
            cure = "Trim that off with `teleop-copilot label`"
            if not by_receipt and not sanity.clock_fault(log._replace(stamps=log.received)):
                cure += ", or write `stamps: received` in --map"
            raise UserError(f"{self._path}: on {name}, {fault}. {cure}.")
        if len((stream := to_stream(log)).stamps) == 0:
            raise UserError(
                f"{self._path}: every message on {name} is invalid: name another topic."
            )
        return stream

    def _check(self, role: str, topic: str, stream: Stream, source: Source) -> None:
        def refuse(fault: str, cure: str, setting: str) -> None:
            if fault:
                where = f"frame: {source.frame}" if source.frame else f"topic: {topic}"
                entry = f", or write `{role}: {{{where}, {setting}}}` in --map" if setting else ""
                raise UserError(f"{self._path}: on {topic}, {fault}. {cure}{entry}.")

        if stream.kind == "pose":
            refuse(sanity.not_metres(stream), "Convert them to metres", "length: mm")
            refuse(sanity.not_quaternions(stream), "Name another topic in --map", "")
            if not source.quaternion and not source.frame and role != "copilot/residual":
                refuse(sanity.scalar_first(stream), "Put w last", "quaternion: wxyz")
        elif stream.kind == "wrench":
            refuse(sanity.not_newton_metres(stream), "Convert them to N m", "length: mm")
        elif stream.kind == "twist":
            speed, turn = (np.linalg.norm(v, axis=1).max() for v in np.split(stream.values, 2, 1))
            if speed > sanity.FASTEST:
                refuse(f"speeds reach {speed:.4g} m/s", "Convert them to metres", "length: mm")
            if turn > sanity.FASTEST_TURN:
                refuse(f"turns reach {turn:.4g} rad/s", "Convert degrees to radians", "angle: deg")

    def _tree(self, topic: str = "") -> Tree:
        return Tree(self._contents, self._stream, topic)

    def _from_tf(self, role: str, topic: str, source: Source) -> Stream:
        tree, frame = self._tree(topic if source.topic else ""), source.frame.lstrip("/")
        if not frame:
            raise UserError(
                f"{self._path}: {topic} has the frames {', '.join(sorted(tree.frames))}. Name one "
                f"in --map: `{role}: {{frame: NAME}}`."
            )
        if not self._base:
            self._base = tree.root(frame)
            self.assumed.append(f"--map has no base_frame, so the root of tf, {self._base}, is it")
        stream = tree.stream(frame, self._base)
        stream.values[:, :3] *= METRES[source.length]
        self._check(role, topic, stream, source)
        return stream

    def _in_base(self, topic: str, stream: Stream) -> Stream:
        self._base = self._base or stream.frame
        if stream.frame in ("", self._base):
            return stream
        if (tree := self._tree()).joins(stream.frame, self._base):
            return tree.express(stream, self._base)
        problem = f"{topic} is in the frame {stream.frame}, and no tf leads there from {self._base}"
        if self._map.settings.base_frame:
            raise UserError(f"{self._path}: {problem}. Change or remove base_frame in --map.")
        self.assumed.append(f"{problem}, so the two are taken as one")
        return stream

    def _in_base_axes(self, topic: str, stream: Stream, source: Source) -> Stream:
        """Turn a twist or a wrench into the base's axes; a wrench also goes to the fingertips."""
        if source.axes == "tool" and self._robot:
            origin, facing = None, resample(self._robot, stream.stamps)[:, 3:]
        elif source.axes or not self._base or stream.frame in ("", self._base):
            return stream
        elif (tree := self._tree()).joins(stream.frame, self._base):
            origin, facing = tree.poses(stream.frame, self._base, stream.stamps)
        else:
            problem = f"{topic} is in the frame {stream.frame}, which no tf joins to {self._base}"
            if stream.kind == "twist":
                raise UserError(
                    f"{self._path}: {problem}. Give it `axes: tool` or `axes: base` in --map."
                )
            self.assumed.append(f"{problem}, so its axes are left as they are")
            return stream
        first, second = (rotate(facing, half) for half in np.split(stream.values, 2, axis=1))
        if stream.kind == "wrench" and origin is not None and self._robot:
            second += cross(origin - resample(self._robot, stream.stamps)[:, :3], first)
        return replace(stream, values=np.hstack([first, second]), frame=self._base)

    def _from_twist(self, topic: str, twist: Stream, source: Source) -> Stream:
        twist, robot = self._in_base_axes(topic, twist, source), self._robot
        start = "the robot's pose" if robot else "the origin"
        self.assumed.append(f"the twists on {topic} are integrated into poses, from {start}")
        poses = integrate(twist, robot, own_axes=source.axes == "tool" and not robot)
        if robot and (fault := sanity.unlike_speeds(twist, robot)):
            raise UserError(
                f"{self._path}: on {topic}, {fault}. If they have no units, give `speed` and "
                "`angular_speed` for that topic in --map; if in degrees, `angle: deg`."
            )
        return poses

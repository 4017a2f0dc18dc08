"""One topic or tf frame as a stream that follows our conventions."""

from dataclasses import replace
from functools import partial

import numpy as np

from copilot_core.errors import UserError, suggest
from copilot_core.geometry import Pose, as_pose, compose, cross, rotate
from copilot_data.bags.reading.logs import Log, joint_logs
from copilot_data.bags.resample import resample
from copilot_data.bags.streams import Contents, Stream
from copilot_data.mapping import joints, sanity
from copilot_data.mapping.clocks import Clock
from copilot_data.mapping.map_file import JOINT_ROLES, METRES, MapEntry, MapFile
from copilot_data.mapping.tf import Tree
from copilot_data.mapping.twist import accumulate, integrate

_FINGERS = 2  # joints that a gripper's own JointState may have
_MOVING = ("robot/pose", "operator/pose")


class RoleReader:
    """Reads the roles of one bag. The robot's pose goes first: the rest is brought into its frame.

    Attributes:
        assumed: A sentence for each thing that had to be assumed.
        clock: The time base that they all are on.
    """

    def __init__(self, contents: Contents, topic_map: MapFile) -> None:
        self._contents, self._map, self._path = contents, topic_map, contents.bag.path
        self._base = topic_map.settings.base_frame.lstrip("/")
        self._robot: Stream | None = None
        self._tool: Stream | None = None  # the robot's pose, or else the command
        self.assumed: list[str] = []
        self.clock = Clock(self._path, topic_map.settings, self.assumed)

    def read(self, role: str, topic: str) -> Stream:
        """Return the stream of a topic whose kind suits the role."""
        source = self._map.sources.get(role, MapEntry())
        if topic in self._contents.links:
            return self._kept(role, self._from_tf(role, topic, source), source)
        log = self._in_si(self.log(role, topic), source)
        headed = self._contents.timing[topic].stamps is not None
        stream = self.clock.stream(log, topic, role.startswith(("scene/", "camera/")), headed)
        if len(log.frames) > 1 and log.kind != "number":
            raise UserError(
                f"{self._path}: {topic} changes between the frames {' and '.join(log.frames)}: "
                "name another topic in --map, or trim the bag to one of them."
            )
        self._check(role, topic, stream, source)
        if source.increments and stream.kind == "pose":
            stream = self._from_increments(topic, stream, source)
        elif role.startswith("scene/") and not source.quaternion:
            stream = self._part(role, topic, stream)
        elif stream.kind == "pose" and role != "copilot/residual":
            stream = self._in_base(topic, stream)
        elif stream.kind == "twist":
            stream = self._from_twist(topic, stream, source)
        elif stream.kind == "wrench":
            stream = self._in_base_axes(topic, stream, source)
        return self._kept(role, stream, source)

    def joints(self, role: str, topic: str, field: str = "position") -> Stream | None:
        """Return one field of a JointState topic in radians, if any of its joints reports that."""
        source, groups = self._map.sources.get(role, MapEntry()), self._contents.columns[topic]
        logs = joint_logs(groups, self._contents.timing[topic].received, field)
        if (stream := joints.join(logs, topic, self.clock)) is None:
            return None
        named = {n for group in groups for key, n in group.strings.items() if key[:5] == "name."}
        if silent := sorted(named - set(stream.names)):
            self.assumed.append(f"{topic} gives no {field} for {', '.join(silent)}")
        if source.angle == "deg" and field != "effort":
            return replace(stream, values=np.radians(stream.values))
        if (
            field == "position"
            and not source.says("angle")
            and (fault := sanity.not_radians(stream))
        ):
            raise UserError(
                f"{self._path}: on {topic}, {fault}. If those are degrees, write "
                f"`{role}: {{topic: {topic}, angle: deg}}` in --map; if not, `angle: rad`."
            )
        return stream

    def derive(self, role: str, topic: str, angles: Stream, source: MapEntry) -> Stream:
        """Return the poses that the joints of a role give, by the arm that `source` names."""
        poses = self._in_base(topic, joints.to_poses(self._path, role, topic, angles, source))
        return self._kept(JOINT_ROLES[role], poses, source)

    def _kept(self, role: str, stream: Stream, source: MapEntry) -> Stream:
        if source.tool_length and stream.kind == "pose":
            tip = as_pose(np.array([[0, 0, source.tool_length, 0, 0, 0, 1]]))
            stream = replace(stream, values=np.hstack(compose(as_pose(stream.values), tip)))
        if role == "robot/pose":
            self._robot = stream
        if role in _MOVING:
            self._tool = self._robot or stream
        return stream

    def log(self, role: str, topic: str) -> Log:
        """Return a role's messages as they were recorded."""
        source, joints = (
            self._map.sources.get(role, MapEntry()),
            self._contents.joints.get(topic, {}),
        )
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

    def _in_si(self, log: Log, source: MapEntry) -> Log:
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

    def _check(self, role: str, topic: str, stream: Stream, source: MapEntry) -> None:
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
            if role in _MOVING and not source.says("increments") and not self._robot:
                cure = "If they are poses, give `increments: false`"
                refuse(sanity.increments(stream), cure, "increments: true")
        elif stream.kind == "wrench" and not source.says("length"):
            cure = "If they are N m, give `length: m`"
            refuse(sanity.not_newton_metres(stream, sanity.SLIGHT_TORQUE), cure, "length: mm")
        elif stream.kind == "twist":
            speed, turn = (np.linalg.norm(v, axis=1).max() for v in np.split(stream.values, 2, 1))
            if speed > sanity.FASTEST:
                refuse(f"speeds reach {speed:.4g} m/s", "Convert them to metres", "length: mm")
            if turn > sanity.FASTEST_TURN:
                refuse(f"turns reach {turn:.4g} rad/s", "Convert degrees to radians", "angle: deg")

    def _tree(self, topic: str = "", seen: bool = False) -> Tree:
        return Tree(self._contents, partial(self.clock.stream, seen=seen), topic)

    def _from_tf(self, role: str, topic: str, source: MapEntry) -> Stream:
        seen, frame = role.startswith(("scene/", "camera/")), source.frame.lstrip("/")
        tree = self._tree(topic if source.topic else "", seen)
        if not frame:
            raise UserError(
                f"{self._path}: {topic} has the frames {', '.join(sorted(tree.frames))}. Name one "
                f"in --map: `{role}: {{frame: NAME}}`."
            )
        if not self._base:
            self._base = tree.root(frame)
            self.assumed.append(f"--map has no base_frame, so the root of tf, {self._base}, is it")
        root = tree.root(frame)
        given = root in self._map.settings.origins and not tree.joins(frame, self._base)
        stream = tree.stream(frame, root if given else self._base)
        stream.values[:, :3] *= METRES[source.length]
        self._check(role, topic, stream, source)
        return self._in_base(f"tf's {frame}", stream)

    def _origin(self, topic: str, stream: Stream) -> Pose | None:
        """Return the pose of a stream's frame in the base, by the map or by tf, if either tells."""
        origins, tree, frame = self._map.settings.origins, self._tree(), stream.frame
        if given := origins.get(topic.strip("/")) or (frame != self._base and origins.get(frame)):
            return as_pose(np.tile(given, (len(stream.stamps), 1)))
        if frame in ("", self._base):
            return None
        if tree.joins(frame, self._base):
            return tree.poses(frame, self._base, stream.stamps)
        for name, given in origins.items():
            if tree.joins(frame, name):
                return compose(as_pose(np.array([given])), tree.poses(frame, name, stream.stamps))
        return None

    def _in_base(self, topic: str, stream: Stream) -> Stream:
        if not self._map.settings.origins.keys() & {stream.frame, topic.strip("/")}:
            self._base = self._base or stream.frame
        if (origin := self._origin(topic, stream)) is not None:
            poses = compose(origin, as_pose(stream.values))
            return replace(stream, values=np.hstack(poses), frame=self._base)
        if stream.frame not in ("", self._base):
            raise UserError(
                f"{self._path}: {topic} is in the frame {stream.frame}, and no tf leads there from "
                f"{self._base}. Record /tf_static too, or give its pose in {self._base} with "
                f"`origins: {{{stream.frame}: [x, y, z, qx, qy, qz, qw]}}` in --map: [0, 0, 0] if "
                "the two are one."
            )
        return stream

    def _part(self, role: str, topic: str, stream: Stream) -> Stream:
        reordered = replace(stream, values=stream.values[:, [0, 1, 2, 4, 5, 6, 3]])
        stream, reordered = self._in_base(topic, stream), self._in_base(topic, reordered)
        if self._tool and (fault := sanity.scalar_first_part(stream, reordered, self._tool)):
            raise UserError(
                f"{self._path}: on {topic}, the {fault}. Write `{role}: {{topic: {topic}, "
                "quaternion: wxyz}` in --map, and likewise for the other part; or `xyzw` if it "
                "does lean."
            )
        return stream

    def _in_base_axes(self, topic: str, stream: Stream, source: MapEntry) -> Stream:
        """Turn a twist or a wrench into the base's axes; a wrench also goes to the fingertips."""
        if source.axes == "tool" and self._robot:
            origin, facing = None, resample(self._robot, stream.stamps)[:, 3:]
        elif source.axes:
            return replace(stream, frame=self._base if source.axes == "base" else stream.frame)
        elif (pose := self._origin(topic, stream)) is not None:
            origin, facing = pose
        elif not self._base or stream.frame in ("", self._base):
            return stream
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

    def _from_increments(self, topic: str, steps: Stream, source: MapEntry) -> Stream:
        robot = self._robot
        halves = np.hstack([steps.values[:, :3], steps.values[:, 3:6]])  # Both turn as vectors do.
        turned = self._in_base_axes(topic, replace(steps, kind="twist", values=halves), source)
        steps = replace(turned, kind="pose", values=np.hstack([turned.values, steps.values[:, 6:]]))
        start = "the robot's pose" if robot else "the origin"
        self.assumed.append(f"the increments on {topic} are added up into poses, from {start}")
        return accumulate(steps, robot, own_axes=source.axes == "tool" and not robot)

    def _from_twist(self, topic: str, twist: Stream, source: MapEntry) -> Stream:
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

"""Both parts' poses in the base frame, from whichever sources a parts file names."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from copilot_core.command import CLOSED_BELOW
from copilot_core.geometry import Pose, compose
from copilot_core.inbox import Clock, Sample, flaw, sample_pose
from copilot_core.perception.parts_file import PARTS, Mounted, PartsFile
from copilot_core.robot import RobotProfile
from copilot_core.task import Task
from copilot_nodes.part_poses.drift import Drift
from copilot_nodes.part_poses.frames import Frames, NoTransformError
from copilot_nodes.part_poses.grip import Grip

_TOOL = "robot/pose"  # the fingertips' frame
_EARLY = 0.25  # s by which a stamp may lie in the future
_ROBOT_TIMEOUT = 0.25  # s


def camera_frame(name: str) -> str:
    """Return our own name for a camera's optical frame."""
    return f"camera/{name}/pose"


class Sighting(NamedTuple):
    """A part's last known pose."""

    pose: Pose
    stamp: int  # ns
    expires: float  # s on the monotonic clock


class Locator:
    """Takes every input as it comes. A pose that is not known just now is None."""

    def __init__(
        self,
        parts: PartsFile,
        task: Task,
        robot: RobotProfile,
        clock: Clock,
        now: Callable[[], int],
    ) -> None:
        """`clock` is monotonic, and `now` gives the time of stamps, in ns."""
        self._parts, self._sources, self._clock, self._now = parts, parts.sources, clock, now
        self._patience = max(_ROBOT_TIMEOUT, robot.timeouts.robot)
        self.frames, self.drift = Frames(robot.base_frame), Drift(task.parts.depth)
        self.wants_tf = False  # whether a frame has come up that only tf can place
        follows = bool(parts.held and parts.held.kind in ("topic", "frame"))
        self._grip = Grip(task.parts.length, parts.fingers, follows)
        self._opening, self._closing, self._robot_expires = 1.0, True, -math.inf
        self._seen: dict[str, Sighting] = {}
        self._corrected = np.zeros(3)  # m by which the taught fixture has been moved
        self._complaints: dict[str, str] = {}
        for part, source in self._sources.items():
            if source.taught:
                pose = compose(source.taught.pose, source.offset.pose)
                self._seen[part] = Sighting(pose, 0, math.inf)
        for name, mounted in parts.frames.items():
            self._mount(name, mounted)
        for name, camera in parts.cameras.items():
            self._mount(camera_frame(name), camera)
            if camera.frame:
                self._mount(camera.frame, camera)

    def on_gripper(self, sample: Sample) -> None:
        """Take the gripper's measured opening."""
        if not flaw(sample, ""):
            self._opening = sample.values[0]

    def on_gripper_command(self, sample: Sample) -> None:
        """Take the operator's command to the gripper."""
        if not flaw(sample, ""):
            self._closing = sample.values[0] < CLOSED_BELOW

    def on_tool(self, sample: Sample) -> Pose | None:
        """Take the fingertips' pose, and return the held part's at that moment."""
        if flaw(sample, self.frames.base) or abs(sample.age) > self._patience:
            return None
        tool, now, grip = sample_pose(sample), self._clock(), self._grip
        self._robot_expires = now + self._patience
        self.frames.add(self.frames.base, _TOOL, tool, sample.stamp)
        if "held" not in self._sources:
            return None
        held = grip.update(now, tool, self._opening, self._closing, self.lying("held"))
        if fixed := self.lying("fixed"):
            self.drift.update(fixed, held if grip.state in ("carried", "left") else None)
            if self._sources["fixed"].taught:
                self._follow_fixture(fixed)
        return held

    def on_estimate(self, part: str, sample: Sample) -> None:
        """Take a pose from a part's source, in any frame. A stamp of 0 is now."""
        if problem := flaw(sample, ""):
            return self.complain(part, f"its pose is unusable: {problem}")
        if not sample.frame:
            return self.complain(part, "its pose names no frame; set header.frame_id")
        self.on_sighting(part, sample.frame, sample_pose(sample), sample.stamp)

    def on_sighting(self, part: str, frame: str, pose: Pose | None, stamp: int) -> None:
        """Take a part's source as seen in `frame`, or with None, as being that frame."""
        source, now, last = self._sources[part], self._now(), self._seen.get(part)
        stamp = stamp or now
        age = (now - stamp) / 1e9
        if not -_EARLY < age < source.timeout:
            cure = "check the clocks, or raise its timeout"
            return self.complain(part, f"its source's stamps are over {_off(age)}; {cure}")
        if last and self._clock() <= last.expires and stamp <= last.stamp:
            return
        try:
            seen = self.frames.pose(frame, stamp)
        except NoTransformError as error:
            self.wants_tf |= not self.frames.reaches(frame)
            return self.complain(part, str(error))
        seen = compose(compose(seen, pose) if pose else seen, source.offset.pose)
        self._seen[part] = Sighting(seen, stamp, self._clock() + source.timeout - age)
        self._complaints.pop(part, None)

    def complain(self, part: str, clause: str) -> None:
        """Note why a source gave no pose. Its last one stands until it is stale."""
        self._complaints[part] = clause

    def poll_frames(self) -> None:
        """Look up the parts that are frames of tf."""
        for part, source in self._sources.items():
            if source.frame:
                try:
                    stamp = self.frames.newest(source.frame) or 0
                except NoTransformError as error:
                    self.complain(part, str(error))
                    continue
                if self._now() - (stamp or math.inf) < source.timeout * 1e9:
                    self.on_sighting(part, source.frame, None, stamp)
                else:
                    self.complain(part, f"tf has nothing recent of {source.frame}")

    def lying(self, part: str) -> Pose | None:
        """Return where a part's source has it, unless that is stale."""
        seen = self._seen.get(part)
        return seen.pose if seen and self._clock() <= seen.expires else None

    def report(self) -> tuple[bool, str, dict[str, str]]:
        """Return whether all is well, a sentence, and the values of `scene/status`."""
        troubles = {part: self._trouble(part) for part in PARTS}
        values = {p: "unknown" if trouble else "lying" for p, trouble in troubles.items()}
        values["held"] = "unknown" if troubles["held"] else self._grip.state
        values |= {f"{part}_source": source.kind for part, source in self._sources.items()}
        drift = self.drift.distance
        values["corrected_mm"] = f"{1000 * math.hypot(*self._corrected):.1f}"
        values["seatings"] = str(self.drift.seatings)
        values["drift_mm"] = "" if drift is None else f"{1000 * drift:.1f}"
        if not self._sources:
            return True, "the parts file places only cameras", values
        if lost := [f"no pose of the {p} part: {why}" for p, why in troubles.items() if why]:
            return False, ". ".join(lost), values
        if drift is not None and drift > self._parts.drift:
            taught = any(source.taught for source in self._sources.values())
            cure = "teach them again" if taught else "check the offsets, and calibrate again"
            where = f"parts seat {1000 * drift:.1f} mm from where the fixture is thought to be"
            return False, f"{where}: something has moved, so {cure}", values
        held = "in the gripper" if values["held"] == "carried" else "where it lies"
        moved = f"; the fixture has moved by {values['corrected_mm']} mm since it was taught"
        sentence = f"both parts are known, the held one {held}"
        return True, sentence + moved * bool(self._corrected.any()), values

    def _follow_fixture(self, fixed: Pose) -> None:
        if (shift := self.drift.take_shift(self._parts.drift)) is not None:
            self._corrected += shift
            moved = fixed._replace(position=fixed.position + shift)
            self._seen["fixed"] = self._seen["fixed"]._replace(pose=moved)

    def _trouble(self, part: str) -> str:
        source = self._sources.get(part)
        if source is None:
            return "the parts file gives it no source"
        if part == "held":
            if self._clock() > self._robot_expires:
                return "robot/pose is silent, stale or in another frame"
            if self._grip.state == "unknown":
                return "the gripper closed on something, and the part was not known to lie there"
            if self._grip.state != "lying":
                return ""
        if self.lying(part):
            return ""
        return self._complaints.get(part) or f"{source.topic or 'its source'} is silent"

    def _mount(self, frame: str, mounted: Mounted) -> None:
        self.frames.add(
            _TOOL if mounted.mount == "wrist" else self.frames.base, frame, mounted.pose
        )


def _off(age: float) -> str:
    """Say it coarsely: each new sentence is logged."""
    return f"{2 ** math.floor(math.log2(abs(age))):g} s {'old' if age > 0 else 'ahead'}"

"""The copilot between its two rates, and the reasons for which it disengages. Runs without ROS."""

import json
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.bundle import Copilot
from copilot_core.command import POLICY_RATE, Command, ramp
from copilot_core.inbox import Clock, Sample, as_row, flaw, sample_pose
from copilot_core.policy.contact import FAULTS
from copilot_core.policy.input_checks import REASONS, STALE
from copilot_core.policy.state import Sensing
from copilot_core.policy_step import (
    Inputs,
    Memory,
    approach_gain,
    fresh_memory,
    pack_memory,
    release,
)
from copilot_core.robot import RobotProfile
from copilot_core.topics import OPENING, POLICY_INPUTS

_SCENE = ("scene/fixed_pose", "scene/held_pose")


class Report(NamedTuple):
    """One policy step, as `copilot/status` tells it."""

    reason: str
    healthy: bool
    values: dict[str, str]


class Assistant:
    """Runs a policy step when one is due, and ramps the residual in between."""

    def __init__(
        self,
        copilot: Copilot,
        robot: RobotProfile,
        clock: Clock,
        gain: float,
        replayable: bool = True,
    ) -> None:
        """With `replayable`, each report holds all that a replay of its step needs."""
        self._robot, self._clock, self._replayable = robot, clock, replayable
        self.frame = robot.base_frame  # that every pose and wrench must be in
        self.gain, self.enabled = gain, True
        self._applied = gain  # It follows those two gradually.
        self.take(copilot)
        self.restart()
        self._count = 0

    def restart(self) -> None:
        """Forget the correction and the robot's past, and take the next step at once."""
        self._start = self._goal = np.zeros((1, 6))
        self._stepped_at = self._due = self._clock()
        self._memory: Memory | None = None
        self._sensing: Sensing | None = None  # It outlasts a pause, which may come in mid-contact.

    def take(self, copilot: Copilot) -> None:
        """Run that copilot from the next step on."""
        self._step = copilot.for_one_robot()
        self._spec = copilot.spec.model_dump_json(exclude_defaults=True)
        feels = copilot.spec.uses_force and self._robot.sensor != "none"
        unused = ("robot/wrench",) * (not feels) + _SCENE * (not copilot.spec.uses_poses)
        self._needed = [topic for topic in POLICY_INPUTS if topic not in unused]
        self._needed += [OPENING] * copilot.reads_opening
        self._memory = self._sensing = None

    def residual(self, ahead: float = 0.0) -> Array:
        """Return the (1, 6) correction to apply now, or in so many seconds, gain included."""
        return ramp(self._start, self._goal, self._clock() + ahead - self._stepped_at)

    def overdue(self) -> float:
        """Return the seconds by which the next policy step is late; negative before it is due."""
        return self._clock() - self._due

    def step(self, read: Callable[[str], Sample | None], following: bool) -> Report:
        """Take a policy step.

        Args:
            read: Gives a topic's newest message.
            following: Whether the bridge is following the operator.
        """
        now, period = self._clock(), 1 / POLICY_RATE
        self._start, self._stepped_at = self.residual(), now
        self._due = max(self._due + period, now + period / 2)
        self._count += 1
        values = {"step": str(self._count), "gain": repr(self.gain), "effective_gain": "0.0"}
        values["enabled"] = str(self.enabled).lower()

        samples = {topic: sample for topic in self._needed if (sample := read(topic))}
        trouble = next(filter(None, (self._trouble(t, samples.get(t)) for t in self._needed)), "")
        wanted, last_gain = self.gain * self.enabled, self._applied
        self._applied = approach_gain(self._applied, wanted) if following else wanted
        if trouble or not following or not (self.enabled or self._applied):
            self._memory, self._goal = None, release(self._goal)
            if not following:  # The bridge has dropped the correction already.
                self._start = self._goal = np.zeros((1, 6))
            idle = "switched off" if not self.enabled else "the robot is not following"
            return Report(trouble or idle, not trouble, values)

        inputs = _inputs(samples)._replace(gain=last_gain)
        before = self._memory or fresh_memory(inputs)
        before = before._replace(sensing=self._sensing or before.sensing)
        self._memory = self._step(inputs, before)
        self._sensing = self._memory.sensing
        self._goal = self._applied * self._memory.residual
        # While disengaged it may still be correcting: at the pick, or while it fades out.
        correcting = bool(self._memory.active.any() or self._memory.residual.any())
        values["effective_gain"] = repr(self._applied * correcting)
        if self._replayable:
            values |= {topic: str(sample.stamp) for topic, sample in samples.items()}
            values |= {
                "scene_age": repr(inputs.scene_age),
                "spec": self._spec,
                "last_gain": repr(last_gain),
                "memory": json.dumps(pack_memory(before)),
                "residual": json.dumps(self._memory.residual[0].tolist()),
            }
        if failed_check := int(self._memory.failed_check.item()):
            if failed_check != STALE:
                return Report(REASONS[failed_check], False, values)
            oldest = max(_SCENE, key=lambda topic: abs(samples[topic].age))
            return Report(f"{oldest} is stale", False, values)
        if not self.enabled:
            return Report("switched off", True, values)
        doing = "assisting" if correcting else "waiting for contact"
        if "robot/wrench" in samples and (fault := int(self._sensing.fault.item())):
            return Report(f"{doing} without force: {FAULTS[fault]}", False, values)
        return Report(doing, True, values)

    def _trouble(self, topic: str, sample: Sample | None) -> str:
        if sample is None:
            return f"nothing has come on {topic}"
        if topic not in _SCENE and abs(sample.age) > self._robot.timeouts.operator:
            return f"{topic} is stale"
        problem = flaw(sample, self.frame)
        return problem and f"{topic} is unusable: {problem}"


def _inputs(samples: dict[str, Sample]) -> Inputs:
    """The tool's pose stands in for parts' poses that the copilot does not read."""
    tool, scene = sample_pose(samples["robot/pose"]), [samples.get(topic) for topic in _SCENE]
    fixed, held = (sample_pose(sample) if sample else tool for sample in scene)
    return Inputs(
        Command(sample_pose(samples["operator/pose"]), as_row(samples["operator/gripper"])),
        tool,
        as_row(samples.get("robot/wrench", Sample([0.0] * 6))),
        fixed,
        held,
        max(abs(sample.age) if sample else 0.0 for sample in scene),
        as_row(samples[OPENING]) if OPENING in samples else None,
    )

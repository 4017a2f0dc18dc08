"""Harder conditions than the nominal ones, and sweeps over them and over robots."""

from dataclasses import asdict, dataclass, replace
from itertools import product
from typing import Any

from copilot_core.bundle import Copilot
from copilot_core.policy_step import Assistant
from copilot_core.robot import Compliance
from sim_training.evaluation.evaluate import Evaluation, evaluate_all
from sim_training.fan_out import JobRunner, here
from sim_training.rig import Setup
from sim_training.world.force_sensors import BROKEN

STANDARD_SET: tuple[dict[str, Any], ...] = (
    {"latency_ms": 100},
    {"latency_ms": 200},
    {"stiffness": 0.5},
    {"stiffness": 2},
    {"friction": 0.3},
    {"friction": 3},
    {"perception_mm": 5},
    {"perception_mm": 10},
    {"latency_ms": 100, "stiffness": 2, "friction": 3, "perception_mm": 5},
    *({"sensor": name} for name in ("wrist", "joint_torque", "none", *BROKEN)),
)


@dataclass(frozen=True)
class Stress:
    """Departures from the task and the robot as their files give them."""

    latency_ms: float = 0.0  # added between a target and the robot
    stiffness: float = 1.0  # factor on both stiffnesses; damping follows, to keep its ratio
    friction: float = 1.0  # factor on the friction between the parts
    perception_mm: float | None = None  # deviation of each part's bias, in place of the task's
    sensor: str | None = None  # of force, in place of the profile's

    def __str__(self) -> str:
        words = [
            f"latency +{self.latency_ms:g} ms" * (self.latency_ms != 0),
            f"stiffness x{self.stiffness:g}" * (self.stiffness != 1),
            f"friction x{self.friction:g}" * (self.friction != 1),
            "" if self.perception_mm is None else f"perception {self.perception_mm:g} mm",
            f"sensor {self.sensor}" if self.sensor else "",
        ]
        return ", ".join(filter(None, words)) or "nominal"

    def applied_to(self, setup: Setup) -> Setup:
        """Return `setup` under these conditions. The copilot is told nothing of them."""
        task, robot, ranges = setup.task, setup.robot, setup.conditions
        if self.perception_mm is not None:
            layout = task.layout.model_copy(update={"perception_bias": self.perception_mm / 1000})
            task = task.model_copy(update={"layout": layout})
        added = self.latency_ms / 1000
        ranges = replace(
            ranges,
            delay=(ranges.delay[0] + added, ranges.delay[1] + added),
            friction=(ranges.friction[0] * self.friction, ranges.friction[1] * self.friction),
        )
        scaled: dict[str, Any] = {"compliance": self._scaled(robot.compliance)}
        if self.sensor:
            scaled["sensor"] = self.sensor
        if robot.dynamics:
            scaled["dynamics"] = robot.dynamics.model_copy(
                update=dict(self._scaled(robot.measured))
            )
        return replace(setup, task=task, robot=robot.model_copy(update=scaled), conditions=ranges)

    def _scaled(self, gains: Compliance) -> Compliance:
        return Compliance(
            stiffness=gains.stiffness * self.stiffness,
            damping=gains.damping * self.stiffness**0.5,
            angular_stiffness=gains.angular_stiffness * self.stiffness,
            angular_damping=gains.angular_damping * self.stiffness**0.5,
        )

    def with_standard_set(self) -> list["Stress"]:
        """Return these conditions, and then each of the standard set laid over them."""
        return list(dict.fromkeys([self, *(replace(self, **each) for each in STANDARD_SET)]))


def sweep(
    asked: Evaluation, setups: list[Setup], stresses: list[Stress], spread: JobRunner = here
) -> dict[str, Any]:
    """Evaluate on every robot under every condition, with one seed for all.

    The first case is the report's own: only it is filmed and checked for trust. With more than
    one, `sweep` lists them all.
    """

    def told_of(setup: Setup) -> Assistant:
        copilot = asked.copilot
        return (
            copilot.working_on(setup.task, setup.robot) if isinstance(copilot, Copilot) else copilot
        )

    grid = [
        (setup, stress)
        for setup, stress in product(setups, stresses)
        if stresses[0].sensor or stress.sensor != setup.robot.sensor  # That is the first again.
    ]
    plain = replace(asked, intent=False, footage=None)
    evaluations = [
        replace(plain if number else asked, setup=stress.applied_to(setup), copilot=told_of(setup))
        for number, (setup, stress) in enumerate(grid)
    ]
    cases = [
        {"robot": setup.robot.name, "sensor": stress.sensor or setup.robot.sensor}
        | {"conditions": {"name": str(stress)} | asdict(stress)}
        | figures
        for (setup, stress), figures in zip(grid, evaluate_all(evaluations, spread), strict=True)
    ]
    return cases[0] | {"sweep": cases if len(cases) > 1 else []}

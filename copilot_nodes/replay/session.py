"""The session of `replay`: a recording stands in for the device, but not for its deadman."""

from dataclasses import dataclass

from copilot_nodes.session import NodeSpec, Session

DEADMAN = "deadman/engaged"


class _OnlyDeadman(NodeSpec):
    """teleop_input, with its command turned away from the bridge."""

    def ros_arguments(self) -> list[str]:
        moved = [f"operator/{name}:=deadman/{name}" for name in ("pose", "gripper", "engaged")]
        return [*super().ros_arguments(), *(word for rule in moved for word in ("-r", rule))]


@dataclass(frozen=True)
class ReplaySession(Session):
    """With the device `sim`, nobody attends, which only a simulated robot accepts."""

    take: str = ""  # the file of a `Take`
    speed: float = 1.0
    scene: str = ""  # where a simulator puts the parts: see `RealTimeCell`

    def nodes(self) -> list[NodeSpec]:
        """Return the processes that make up the session."""
        specs = []
        for spec in super().nodes():
            if spec.name == "robot_bridge" and self.scene:
                spec.parameters["scene"] = self.scene
            if spec.name != "teleop_input":
                specs.append(spec)
            elif self.device != "sim":
                specs.append(_OnlyDeadman(*spec))
        keys = ("task", "robot", "device", "take", "speed")
        return [*specs, NodeSpec("replay", {key: getattr(self, key) for key in keys})]

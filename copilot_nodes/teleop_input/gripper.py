"""The gripper's command, from a button that toggles it or a lever that sets it."""

from copilot_core.command import CLOSED_BELOW, OPEN_ABOVE
from copilot_nodes.devices import ArmView


class Gripper:
    """Starts from the robot's own state, so that taking over an arm drops nothing."""

    def __init__(self) -> None:
        self._command = 1.0
        self._was_open: bool | None = None
        self._lever_rules = False

    def command(self, arm: ArmView, toggled: bool, lever: float | None) -> float:
        """Return the command: 0 closed, 1 open.

        After each pause, a lever counts only once it has agreed with the gripper.
        """
        is_open = arm.gripper > OPEN_ABOVE
        if self._was_open is None:
            self._command, self._was_open = float(is_open), is_open
        elif is_open != self._was_open:
            contrary = self._command < CLOSED_BELOW if is_open else self._command == 1
            if contrary and not arm.following:
                self._command = float(is_open)  # Something else has moved it, such as a reset.
            if not (contrary and arm.following):  # The news of a reset may be yet to come.
                self._was_open = is_open
        if toggled:
            self._command = float(self._command < CLOSED_BELOW)
        if lever is None or toggled or not arm.following:
            self._lever_rules = False
        elif self._lever_rules or (lever < CLOSED_BELOW) == (self._command < CLOSED_BELOW):
            self._command, self._lever_rules = min(max(lever, 0.0), 1.0), True
        return self._command

"""Whether a surrogate does the task at all, as the people did whom it stands for."""

from typing import Any

from copilot_core.errors import UserError
from surrogate.knn.calibration import target_success
from surrogate.knn.model import SurrogateManifest

_CHANCE = 0.001  # of so many failures in a row, below which they are no bad luck


def require_some_success(about: SurrogateManifest, unassisted: dict[str, Any], task: str) -> None:
    """Refuse a surrogate that failed every one of its trials, unless its operators might have."""
    trials = unassisted["trials"]
    if unassisted["success"] or (1 - target_success(about)) ** trials >= _CHANCE:
        return
    shown = f"{about.successes} of {about.labelled} demonstrations did"
    if about.successes is None:
        shown = "the demonstrations are taken to"
    raise UserError(
        f"the surrogate succeeded in none of {trials} trials of {task}, although {shown}, so no "
        "copilot is trained on it. Check --task, and the bags' gripper, clocks and part poses "
        "with `teleop-copilot inspect --report`."
    )

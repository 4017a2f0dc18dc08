"""Reading, fitting, training and evaluating. Each imports what it needs only when it is called."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from copilot_data.episodes.episode import Episode
    from surrogate.knn.model import Surrogate


def read_episodes(path: str | Path, topic_map: str | Path | None = None) -> "list[Episode]":
    """Return the episodes of a bag, a folder of bags or a LeRobot dataset, checked and at 15 Hz.

    Args:
        path: Where they are.
        topic_map: A YAML file that names their topics or features, as `--map` takes.
    """
    from copilot_data.episodes.episode import load_episodes
    from copilot_data.mapping.topic_map import load_map

    names = load_map(Path(topic_map).expanduser() if topic_map else None)
    return load_episodes(Path(path).expanduser(), names)


def fit(episodes: "list[Episode]") -> "Surrogate":
    """Return the model of the episodes' operators. Its `manifest` has its error in prediction."""
    from surrogate.knn import fit as fitting

    return fitting.fit([e for e in episodes if not (e.bag.policy or e.bag.generated)])


def train(
    surrogate: "Surrogate",
    task: str | Path,
    out: str | Path,
    *,
    robot: str | Path = "fr3",
    minutes: float = 3.0,
    steps: int | None = None,
    start: str | Path | None = None,
    seed: int = 0,
) -> Path:
    """Train a copilot on the CPU, and return its folder. This needs the `train` extra.

    Args:
        surrogate: What `fit` returned.
        task: A shipped task or a YAML file.
        out: A new folder. After an interruption, the same call carries on.
        robot: The profile of the arm to train for.
        minutes: The time budget.
        steps: Control steps instead, to repeat a run exactly.
        start: A copilot to start from.
        seed: Of every random draw.
    """
    from copilot_core.bundle import Copilot
    from copilot_core.robot import load_robot
    from copilot_core.task_file import load_task
    from sim_training.learning import train as training
    from sim_training.rig import Setup
    from surrogate.knn.borrowing import for_task

    first, folder = Copilot(start) if start else None, Path(out).expanduser()
    uses_force = not first or first.spec.uses_force
    options = training.Options(minutes, steps, seed, uses_force, first)
    setup = Setup(load_task(task), load_robot(robot))
    training.train(for_task(surrogate, setup.task), setup, folder, options)
    return folder


def evaluate(
    copilot: str | Path,
    task: str | Path | None = None,
    *,
    robot: str | Path = "fr3",
    trials: int = 200,
    pilot: str = "held_out",
    seed: int = 0,
) -> dict[str, Any]:
    """Return the figures of simulated trials, under the keys `unassisted` and `assisted`.

    Each has `success`, `seconds` and `peak_force` with their intervals, as `evaluate --json` has.

    Args:
        copilot: A shipped copilot, or a folder made by `train`.
        task: A shipped task or a YAML file. By default, the copilot's own.
        robot: A robot profile.
        trials: With the copilot, and as many without.
        pilot: Who drives, as `--pilot` takes it.
        seed: Of every random draw.
    """
    from copilot_core.bundle import Copilot
    from copilot_core.errors import UserError
    from copilot_core.robot import load_robot
    from copilot_core.task_file import load_task
    from sim_training.evaluation import evaluate as evaluating
    from sim_training.pilots import choose_pilots
    from sim_training.rig import Setup

    if trials < 1:
        raise UserError(f"trials is {trials}: give 1 or more.")
    loaded, profile = Copilot(copilot), load_robot(robot)
    chosen = load_task(task) if task else loaded.manifest.task
    pilots, starts, _ = choose_pilots(pilot, None, loaded, chosen)
    setup, helper = Setup(chosen, profile, starts=starts), loaded.working_on(chosen, profile)
    return evaluating.evaluate(setup, pilots, helper, trials, seed, intent=False)

"""Whoever `evaluate --pilot` names."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from copilot_core.arrays import Array
from copilot_core.bundle import Copilot
from copilot_core.diffusion.policy import Policy, is_policy
from copilot_core.errors import UserError
from copilot_core.pilot import PilotFactory
from copilot_core.policies import OwnPolicy
from copilot_core.task import Task
from copilot_data.episodes.episode import load_episodes
from sim_training.augmentation.retracer import replaying
from sim_training.augmentation.seeds import to_seed
from sim_training.imitation.pilot import PolicyPilot
from surrogate.impaired import IMPAIRMENTS
from surrogate.knn.model import SURROGATE_FOLDER, is_surrogate, load_surrogate
from surrogate.knn.pilot import KnnPilot
from surrogate.pilots import find_pilots
from surrogate.simulated.over_reliance import SUFFIX


class Chosen(NamedTuple):
    """Pilots by name."""

    pilots: dict[str, PilotFactory]
    starts: Array | None = None  # the recorded scenes that they start from
    over_reliant: dict[str, PilotFactory] | None = (
        None  # the same, once they over-rely on a copilot
    )


def choose_pilots(name: str, impaired: str | None, copilot: Copilot, task: Task) -> Chosen:
    """Return the pilots that a name or a folder stands for, with one of `IMPAIRMENTS` or none."""
    chosen = _choose(name, copilot, task)
    if not impaired:
        return chosen
    worse = IMPAIRMENTS[impaired]
    return Chosen({key: partial(worse, each) for key, each in chosen.pilots.items()}, chosen.starts)


def replay_pilot(bags: Path) -> PilotFactory:
    """Return what retraces the episodes that did not fail."""
    episodes = [episode for episode in load_episodes(bags) if episode.succeeded is not False]
    if not (seeds := [seed for seed in map(to_seed, episodes) if seed]):
        raise UserError(f"no episode in {bags} picks a part up and assembles it: give other bags.")
    return partial(replaying, seeds)


def _choose(name: str, copilot: Copilot, task: Task) -> Chosen:
    if name == "surrogate" or is_surrogate(Path(name)):
        own = name == "surrogate"
        if own and not (copilot.folder / SURROGATE_FOLDER).is_dir():
            raise UserError(f"{copilot.folder} has no surrogate: give another --pilot.")
        surrogate = load_surrogate(copilot.folder / SURROGATE_FOLDER if own else Path(name))
        if surrogate.manifest.lacks:
            raise UserError(surrogate.manifest.lacks)
        return Chosen({name: partial(KnnPilot, surrogate)}, surrogate.starts)
    if is_policy(name):
        (policy := Policy(name)).require_task(task)
        if policy.senses.cameras:
            raise UserError(f"{name} needs cameras, which a pilot has not: give one from state.")
        return Chosen({name: partial(PolicyPilot, OwnPolicy(policy))})
    try:
        return Chosen(find_pilots(name, task), over_reliant=_over_reliant(name, task))
    except UserError:
        if not Path(name).is_dir():
            raise
    return Chosen({name: replay_pilot(Path(name))})


def _over_reliant(name: str, task: Task) -> dict[str, PilotFactory] | None:
    family, dot, member = name.partition(".")
    try:
        return None if ":" in name else find_pilots(family + SUFFIX + dot + member, task)
    except UserError:
        return None

"""Whose episodes are whose, so that a trial follows one person and not a blend of several."""

from typing import NamedTuple

from copilot_data.episodes.episode import Episode
from surrogate.knn.model import Operator

UNNAMED = "unnamed"
_ENOUGH = 3  # episodes, one of which must not have failed, for someone to be followed alone


class Sorted(NamedTuple):
    """Episodes, one operator's after another's."""

    episodes: list[Episode]
    operators: tuple[Operator, ...]
    notes: list[str]  # what had to be assumed


def own_outcomes(episodes: list[Episode]) -> list[bool]:
    """Return the outcomes that tell how an operator does alone, which assisted ones do not."""
    return [e.succeeded for e in episodes if e.succeeded is not None and not e.bag.assisted]


def by_operator(episodes: list[Episode]) -> Sorted:
    """Sort episodes by their bags' operator ids. Those who recorded too little are pooled."""
    groups: dict[str, list[Episode]] = {}
    for episode in episodes:
        name = episode.bag.labels.get("operator", "").strip().casefold() or UNNAMED
        groups.setdefault(name, []).append(episode)

    def stands(names: list[str]) -> bool:
        theirs = [episode for name in names for episode in groups[name]]
        return len(theirs) >= _ENOUGH and any(e.succeeded is not False for e in theirs)

    notes = []
    if len(groups) > 1 and (pool := [name for name in groups if not stands([name])]):
        if not stands(pool) and (rest := [name for name in groups if name not in pool]):
            pool.append(min(rest, key=lambda name: len(groups[name])))
        groups[" + ".join(pool)] = [episode for name in pool for episode in groups.pop(name)]
        notes.append(
            f"{', '.join(pool)} are modelled as one operator, since it takes {_ENOUGH} episodes "
            "with a success among them to stand alone"
        )
    operators = tuple(
        Operator(name=name, episodes=len(theirs), successes=sum(outcomes), labelled=len(outcomes))
        for name, theirs in groups.items()
        for outcomes in [own_outcomes(theirs)]
    )
    return Sorted([episode for theirs in groups.values() for episode in theirs], operators, notes)

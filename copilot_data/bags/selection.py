"""Which bags a command takes: the same filters for all of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from copilot_core.errors import UserError, suggest
from copilot_data.bags.bag import Bag, find_bags
from copilot_data.bags.duplicates import find_copies, find_split
from copilot_data.bags.lerobot.episodes import open_episodes
from copilot_data.bags.lerobot.roles import Columns
from copilot_data.bags.reading.lerobot import is_dataset

OUTCOMES = ("success", "failure", "interrupted")
UNLABELLED, ANY = "unlabelled", "any"


@dataclass(frozen=True)
class Filters:
    """What a bag must be. Empty or None takes any."""

    tasks: Sequence[str] = ()
    operators: Sequence[str] = ()
    outcomes: Sequence[str] = ()
    tags: Sequence[str] = ()  # all of them
    without_tags: Sequence[str] = ()
    assisted: bool | None = None
    generated: bool | None = None
    with_excluded: bool = False
    with_copies: bool = False  # whether to take a recording as often as it is there
    for_task: str | None = None  # as `tasks`, but it also takes bags that name no task
    with_policies: bool = True  # whether to take bags of sessions in which a policy drove

    def __post_init__(self) -> None:
        known = (*OUTCOMES, "discarded", UNLABELLED, ANY)
        for outcome in self.outcomes:
            if outcome.casefold() not in known:
                raise UserError(f"there is no outcome {outcome}. {suggest(outcome, known)}")

    def objection(self, bag: Bag) -> tuple[str, str] | None:
        """Return why the bag is left out, and the flag that does it; None if it is taken."""
        if bag.later.excluded and not self.with_excluded:
            return "excluded", "give --with-excluded"
        if bag.policy and not self.with_policies:
            return "in which a policy drove", "clear their label with `label --set policy=`"
        own = [self.for_task, UNLABELLED] if self.for_task else []
        for key, wanted, cure in (
            ("task", self.tasks or own, "change --task"),
            ("operator", self.operators, "change --operator"),
            ("outcome", self.outcomes, "give --outcome any, or set outcomes with `label`"),
        ):
            value, choices = bag.labels.get(key, "").strip(), _folded(wanted)
            # A task may be a sentence, whose commas have parted it in the filter.
            parts = _folded([part.strip() for part in (value or UNLABELLED).split(",")])
            if choices and not (parts <= choices or choices & {value.casefold(), ANY}):
                return f"with the {key} {value}" if value else f"with no {key}", cure
        for key, asked in (("generated", self.generated), ("assisted", self.assisted)):
            if asked is not None and asked != (found := getattr(bag, key)):
                return (key, f"give --{key}") if found else (f"not {key}", "drop that filter")
        tags = _folded(list(bag.later.tags))
        if lacking := _folded(self.tags) - tags:
            return f"without the tag {min(lacking)}", "change --tag"
        if unwanted := _folded(self.without_tags) & tags:
            return f"with the tag {min(unwanted)}", "change --without-tag"
        return None


def _folded(names: Sequence[str]) -> set[str]:
    return {name.casefold() for name in names}


@dataclass
class Selection:
    """The bags that passed, and a count of the others by what they are."""

    bags: list[Bag] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    reasons: dict[Path, str] = field(default_factory=dict)  # why each of those is left out
    copies: dict[Path, Path] = field(default_factory=dict)  # each, and the bag that stands for it
    split: set[Path] = field(default_factory=set)  # long bags whose pieces are there too

    def repeats(self, bag: Bag) -> tuple[str, str] | None:
        """Return an objection to a bag whose recording others hold as well."""
        if bag.path in self.split:
            return "split into others", "name that bag alone"
        return ("copied from another", "name that bag alone") if bag.path in self.copies else None

    def sentence(self) -> str:
        """Say what was left out."""
        counts = ", ".join(f"{count} {why}" for why, count in self.left_out.most_common())
        total = self.left_out.total()
        return f"{total} of {total + len(self.bags)} bag(s) are left out: {counts}."


def select(
    path: Path,
    filters: Filters,
    errors: list[str] | None = None,
    features: dict[str, Columns] | None = None,
) -> Selection:
    """Return the bags at `path` that pass the filters, and refuse if none does.

    Args:
        path: A bag, a folder of them, or a LeRobot dataset.
        filters: What they must be.
        errors: If given, it receives a sentence for each bag that cannot be opened, and the rest
            are returned.
        features: Which columns of a dataset are what, where their names do not say.
    """
    selection, cures = Selection(), Counter[str]()
    judged = list(_judged(path, filters, errors, features or {}))
    present = [bag for bag, _ in judged if not bag.later.excluded]
    selection.copies, selection.split = find_copies(present), find_split(present)
    for bag, objection in judged:
        if not objection and not filters.with_copies:
            objection = selection.repeats(bag)
        if objection:
            selection.left_out[objection[0]] += 1
            selection.reasons[bag.path] = objection[0]
            cures[objection[1]] += 1
        else:
            selection.bags.append(bag)
    if cures and not selection.bags and not errors:
        cure = cures.most_common(1)[0][0]
        raise UserError(f"in {path}, {selection.sentence()} To take some, {cure}.")
    return selection


def _judged(
    path: Path, filters: Filters, errors: list[str] | None, features: dict[str, Columns]
) -> Iterator[tuple[Bag, tuple[str, str] | None]]:
    if is_dataset(path):
        yield from ((bag, filters.objection(bag)) for bag in open_episodes(path, features))
        return
    for found in find_bags(path):
        try:
            yield (bag := Bag(found)), filters.objection(bag)
        except (UserError, FileNotFoundError) as error:
            if not found.exists():  # A recorder has just discarded it.
                continue
            if errors is None:
                raise
            errors.append(str(error))

"""Changes to later labels, checked before any is made."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from copilot_core.errors import UserError, suggest
from copilot_data.bags.bag import VERSION_LABEL, Bag, find_bags
from copilot_data.bags.edits import SUFFIX, Edit
from copilot_data.bags.selection import OUTCOMES, UNLABELLED, Filters, Selection

_USUAL = ("outcome", "task", "sentence", "operator", "robot", "device", "copilot")
_SWITCHES = ("assisted", "generated")
_OWN_FLAGS = {"tags": "--add-tag", "tag": "--add-tag", "trim": "--trim", "excluded": "--exclude"}


def relabel(path: Path, **labels: str) -> None:
    """Set later labels of one bag. An empty value stands for no label."""
    Bag(path).edit(Edit(labels={**labels}))


def choose(paths: list[Path], filters: Filters) -> list[Bag]:
    """Return each bag at those paths that passes the filters, once, and refuse if none does."""
    # A shell's `bags/ep_00*` also gives the files of later labels.
    paths = [path for path in paths if not path.name.endswith(SUFFIX)] or paths
    found = {bag.resolve(): bag for path in paths for bag in find_bags(path)}
    selection, cures = Selection(), Counter[str]()
    for bag in map(Bag, found.values()):
        if objection := filters.objection(bag):
            selection.left_out[objection[0]] += 1
            cures[objection[1]] += 1
        else:
            selection.bags.append(bag)
    if not selection.bags:
        raise UserError(f"{selection.sentence()} To take some, {cures.most_common(1)[0][0]}.")
    return selection.bags


def checked_text(text: str) -> str:
    """Return what a user typed, and refuse what a dataset could not store as it is."""
    if re.search("[\0\ud800-\udfff]", text):
        raise UserError(
            f"{text!a} is not UTF-8 text: set the terminal to UTF-8, and type it again."
        )
    return text


def checked_labels(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return labels as a user typed them, in our spelling. A likely slip is refused."""
    labels = {}
    for typed, value in pairs:
        key = typed.lower()
        if key in _OWN_FLAGS:
            raise UserError(f"{typed} is no label: use `label {_OWN_FLAGS[key]}`.")
        if key == VERSION_LABEL or not re.fullmatch(r"\w+", key):
            raise UserError(f"a label cannot be called {typed}: choose a word such as note.")
        near = difflib.get_close_matches(key, (*_USUAL, *_SWITCHES), n=1, cutoff=0.8)
        if near and near[0] != key and not key.startswith(f"{near[0]}_"):
            raise UserError(f"there is no label {typed}. Did you mean {near[0]}?")
        if key == "outcome" or key in _SWITCHES:
            choices = (*OUTCOMES, UNLABELLED) if key == "outcome" else ("true", "false")
            if value and value.lower() not in choices:
                raise UserError(f"{key} cannot be {value}. {suggest(value, choices)}")
            value = value.lower().replace(UNLABELLED, "")
        labels[key] = checked_text(value)
    return labels


def require_fit(bags: list[Bag], change: Edit) -> None:
    """Refuse a change that would leave a bag empty, or that names what no bag has."""
    keys = {key for bag in bags for key in bag.later.labels}
    tags = {tag for bag in bags for tag in bag.later.tags}
    unset = [key for key, value in change.labels.items() if value is None]
    for what, named, present in (("later label", unset, keys), ("tag", change.remove_tags, tags)):
        for name in named:
            if name not in present:
                cure = suggest(name, present) if present else "Leave that flag out."
                raise UserError(f"none of these bags has the {what} {name}. {cure}")
    if change.trim in (None, (0, None)):
        return
    for bag in bags:
        last = max((message.received for message in bag.messages(False)), default=bag.start)
        if change.trim and change.trim[0] >= (seconds := (last - bag.start) / 1e9):
            raise UserError(
                f"{bag.path} lasts {seconds:.2f} s, so that trim would leave nothing: give "
                "seconds from its first message."
            )


def edit_all(bags: list[Bag], change: Edit) -> list[Bag]:
    """Make one change to each of the bags, and return those to which it made a difference."""
    try:
        require_fit(bags, change)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("no bag was changed.") from None
    with _accounted_for(bags):
        return [bag for bag in bags if bag.edit(change)]


def undo_latest(bags: list[Bag]) -> list[Bag]:
    """Take back the latest command that changed any of the bags, and return those that it did."""
    times = [bag.edits[-1].time for bag in bags if bag.edits]
    if not times:
        raise UserError("these bags have no later labels, so there is nothing to undo.")
    latest = max(times)
    changed = [bag for bag in bags if any(edit.time == latest for edit in bag.edits)]
    with _accounted_for(changed):
        for bag in changed:
            bag.undo(latest)
    return changed


@contextmanager
def _accounted_for(bags: list[Bag]) -> Iterator[None]:
    """Say which of the bags were changed, if the block does not get through all of them."""
    before = [bag.edits for bag in bags]

    def account() -> str:
        # The files are asked, since a bag may have been written an instant before the stop.
        pairs = zip(bags, before, strict=True)
        if not (changed := [str(bag.path) for bag, edits in pairs if Bag(bag.path).edits != edits]):
            return "no bag was changed."
        return (
            f"{len(changed)} of {len(bags)} bag(s) were changed: {', '.join(changed)}. Repeat the "
            "command to change the rest."
        )

    try:
        yield
    except KeyboardInterrupt:
        raise KeyboardInterrupt(account()) from None
    except OSError as error:
        raise UserError(
            f"cannot write {error.filename or 'a label'} ({error.strerror}): check that folder. So "
            f"far, {account()}"
        ) from error

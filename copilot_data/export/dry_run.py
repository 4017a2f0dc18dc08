"""What an export with no flags would make of each bag, for `inspect` to say beforehand."""

from pathlib import Path
from typing import Literal, NamedTuple

from copilot_core.errors import UserError
from copilot_data.bags.selection import Filters, Selection
from copilot_data.bags.streams import Contents
from copilot_data.export.agreement import Features, agree
from copilot_data.export.drafts import Drafter, Options
from copilot_data.mapping.topic_map import TopicMap


class Prediction(NamedTuple):
    """What becomes of one bag. One that is `refused` stops the whole export."""

    verdict: Literal["taken", "left out", "refused"]
    reason: str = ""


class DryRun:
    """Goes through the export's own first pass, one bag at a time."""

    def __init__(self, selection: Selection, topic_map: TopicMap) -> None:
        """The map is what `check.together` returned for the selection's bags."""
        self._selection, self._drafter = selection, Drafter(Options(topic_map=topic_map))
        self._first: dict[Features, Path] = {}

    def predict(self, contents: Contents) -> Prediction:
        """Return that of the next bag."""
        bag = contents.bag
        if original := self._selection.copies.get(bag.path):
            return Prediction("left out", f"it is a copy of {original}")
        if objection := Filters(outcomes=("success",)).objection(bag) or self._selection.repeats(
            bag
        ):
            return Prediction("left out", "it is {}: to take it, {}".format(*_worded(objection)))
        try:
            if (draft := self._drafter.draft(contents, bag.path.name)) is None:
                return Prediction("left out", "the arm was driven for under two steps")
            variant = {tuple(draft.table.features): bag.path}
            self._first = self._first or variant
            agree(variant | self._first)
        except UserError as error:
            return Prediction("refused", str(error))
        return Prediction("taken")


def _worded(objection: tuple[str, str]) -> tuple[str, str]:
    why, cure = objection
    return (f"an episode {why}" if why.startswith("with") else why), cure

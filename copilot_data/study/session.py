"""One participant on one task: the plan, and what has been done of it."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from copilot_core.files.config import Config
from copilot_core.files.outputs import whole_file
from copilot_data.bags.writing.episode_store import sync

VERSION = 2  # 1 had neither `open` nor `voided`
QUESTIONS = {  # name: the question, and what 1 and 7 mean. All but the last are NASA-TLX's scales.
    "mental": ("How much thinking and watching did it take?", "very little", "very much"),
    "physical": ("How much did it tire your hands and body?", "very little", "very much"),
    "temporal": ("How pressed for time did you feel?", "not at all", "very"),
    "performance": ("How well did you do what was asked?", "perfectly", "very badly"),
    "effort": ("How hard did you have to try?", "not at all", "very"),
    "frustration": ("How annoyed or discouraged did you feel?", "not at all", "very"),
    "satisfaction": ("How satisfied are you with this method?", "not at all", "very"),
}
Answers = Annotated[
    tuple[Annotated[int, Field(ge=1, le=7)], ...],
    Field(min_length=len(QUESTIONS), max_length=len(QUESTIONS)),
]


class Method(Config):
    """One way of driving."""

    letter: str  # all that the participant is told of it
    copilot: str  # a folder or a shipped one's name; empty for none
    policy_sha256: str


class Trial(Config):
    """One that has been counted."""

    outcome: str  # success, or the cause of the failure
    seconds: NonNegativeFloat
    bag: str


class Voided(Config):
    """A trial that does not count, and was or will be done again."""

    trial: PositiveInt  # its place in the order
    reason: str
    time: str
    bag: str
    outcome: str = ""  # with which it had been counted, if it had
    seconds: NonNegativeFloat | None = None
    answers: Answers | None = None  # of its method's form, which is asked again


class StudySession(Config):
    """It is saved after every step, so a break can be taken anywhere."""

    version: int = VERSION
    participant: str
    number: NonNegativeInt  # of the participant, in the order of arrival
    task: str
    robot: str
    device: str
    time_limit: PositiveFloat
    methods: dict[str, Method]
    order: tuple[str, ...]  # a method for each trial
    warm_up: NonNegativeFloat  # s; 0 once it is over
    forms: bool
    started: NonNegativeInt = 0  # trials, with those that were discarded or cut off
    trials: tuple[Trial, ...] = ()
    answers: dict[str, Answers] = {}  # by method
    open: str = ""  # the bag of a trial that has begun and not ended
    voided: tuple[Voided, ...] = ()

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        reached = max([len(self.trials), *(voided.trial for voided in self.voided)])
        if {*self.order, *self.answers} != set(self.methods) or reached > len(self.order):
            raise ValueError("its methods, order and trials disagree: restore it from a backup.")
        return self

    @property
    def next_method(self) -> str:
        """That of the next trial; empty after the last."""
        return next(iter(self.order[len(self.trials) :]), "")

    @property
    def form_due(self) -> str:
        """A method whose trials are over and whose form is not filled in, or nothing."""
        left = self.order[len(self.trials) :]
        due = (name for name in self.methods if name not in left and name not in self.answers)
        return next(due, "") if self.forms else ""

    @property
    def finished(self) -> bool:
        """Whether nothing is left to do."""
        return not (self.next_method or self.form_due)

    def trials_of(self, method: str) -> list[Trial]:
        """Return a method's trials, one for each round so far."""
        return [t for name, t in zip(self.order, self.trials, strict=False) if name == method]

    def voiding(self, reason: str) -> dict[str, Any]:
        """Return the changes that void the open trial, or with none open, the last one."""
        about = {"reason": reason, "time": datetime.now(UTC).isoformat(timespec="seconds")}
        if self.open:
            voided = Voided.model_validate(
                about | {"trial": len(self.trials) + 1, "bag": self.open}
            )
            return {"open": "", "voided": (*self.voided, voided)}
        answers, number = dict(self.answers), len(self.trials)
        was = {"trial": number, "answers": answers.pop(self.order[number - 1], None)}
        voided = Voided.model_validate(about | was | self.trials[-1].model_dump())
        return {"trials": self.trials[:-1], "answers": answers, "voided": (*self.voided, voided)}

    def saved(self, path: Path, **changes: Any) -> Self:
        """Return it with those changes, once they are on the disk."""
        changed = self.model_copy(update=changes | {"version": VERSION})
        with whole_file(path) as scratch:
            scratch.write_text(changed.model_dump_json(indent=1) + "\n", encoding="utf-8")
            sync(scratch)
        return changed

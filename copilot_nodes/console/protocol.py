"""What a page may send. Anything else closes its connection."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from copilot_data.study.session import Answers

MOST_BYTES = 2048  # in one message
BAD_TOKEN, BAD_MESSAGE = 4401, 4400  # WebSocket close codes

_Axis = Annotated[float, Field(ge=-1, le=1)]
_Metres = Annotated[float, Field(ge=-1000, le=1000)]
_Unit = Annotated[float, Field(ge=-1.001, le=1.001)]
_Button = Literal[0, 1]


class _Message(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Hello(_Message):
    """The first message."""

    type: Literal["hello"]
    token: str


class Input(_Message):
    """`console/joy`, and `console/pose` while WebXR is tracking."""

    type: Literal["input"]
    time: float  # s, on the page's own clock
    axes: Annotated[tuple[_Axis, ...], Field(min_length=6, max_length=6)]
    buttons: tuple[_Button, _Button, _Button]
    pose: tuple[_Metres, _Metres, _Metres, _Unit, _Unit, _Unit, _Unit] | None = None


class Named(_Message):
    """An action, an operator's id, or a request for a camera's picture or an episode."""

    type: Literal["action", "operator", "picture", "review"]
    name: str


class Gain(_Message):
    """A new gain for the copilot."""

    type: Literal["gain"]
    value: float = Field(ge=0, le=1)


class Form(_Message):
    """A participant's answers about one method of a study."""

    type: Literal["form"]
    id: str
    answers: Answers


class Void(_Message):
    """The experimenter's word that a study's last trial does not count."""

    type: Literal["void"]
    trial: int
    reason: str = Field(min_length=1, max_length=400)


class Relabel(_Message):
    """What a saved episode is to be."""

    type: Literal["relabel"]
    name: str
    outcome: Literal["success", "failure", "discarded"]


class Request(_Message):
    """For the scene's next frame, or to become the driver."""

    type: Literal["frame", "drive"]


Message = Hello | Input | Named | Gain | Form | Void | Relabel | Request
_ADAPTER: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="type")])


def parse(text: str) -> Message:
    """Return a message, or raise ValueError."""
    return _ADAPTER.validate_json(text)

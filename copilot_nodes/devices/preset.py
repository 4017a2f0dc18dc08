"""A device's preset: its driver, and what its axes and buttons mean. Needs no ROS."""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    ValidationError,
    model_validator,
)

from copilot_core.errors import suggest
from copilot_core.files.config import Config, explain
from copilot_core.files.inheritance import Keys, load_extending
from copilot_core.topics import ACTIONS
from copilot_nodes.devices import drivers
from copilot_nodes.devices.seat import parse_seat
from copilot_nodes.devices.source import DriverSettings, Host, Source
from copilot_nodes.session import DEVICES, Session

MOTIONS = ("forward", "left", "up", "roll", "pitch", "yaw")
CONTROLS = ("deadman", "gripper", "fine", *ACTIONS)
Index = Annotated[int, Field(ge=0, strict=True)]


class Input(Config):
    """One axis or button of a report."""

    axis: Index | None = None
    button: Index | None = None
    scale: float = 1.0
    trigger: tuple[float, float] | None = None  # the axis's values at rest and fully pulled

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.axis is None) == (self.button is None):
            raise ValueError("give either an axis or a button.")
        if self.trigger and (self.axis is None or self.trigger[0] == self.trigger[1]):
            raise ValueError("a trigger is an axis with two different values: [rest, pulled].")
        return self


def _inputs(bare: str) -> BeforeValidator:
    """Allow one input in place of a list, a number in place of an input, and null for none."""

    def spell_out(value: Any) -> Any:
        items = value if isinstance(value, list) else [] if value is None else [value]
        return [item if isinstance(item, dict) else {bare: item} for item in items]

    return BeforeValidator(spell_out)


class Hardware(Config):
    """A driver, and what its buttons do."""

    driver: str  # a module of copilot_nodes.devices.drivers
    settings: dict[str, Any] = {}  # that module's `Settings`
    buttons: dict[str, Annotated[tuple[Input, ...], _inputs("button")]] = {}  # any one will do

    @model_validator(mode="after")
    def _check_hardware(self) -> Self:
        names = [module.name for module in iter_modules(drivers.__path__)]
        if self.driver not in names:
            raise ValueError(f"there is no driver {self.driver}. {suggest(self.driver, names)}")
        try:
            self.driver_settings()
        except ValidationError as error:
            raise ValueError(f"settings: {explain(error)}") from error
        for name in self.buttons.keys() - set(CONTROLS):
            raise ValueError(f"no button can do {name}. {suggest(name, CONTROLS)}")
        return self

    def driver_settings(self) -> DriverSettings:
        """Return `settings` as the driver's own class."""
        return self._module().Settings.model_validate(self.settings)

    def connect(self, host: Host) -> Source:
        """Start the driver. Hardware that is not there yet is waited for."""
        return self._module().connect(self.driver_settings(), host)

    def _module(self) -> Any:
        return import_module(f"{drivers.__name__}.{self.driver}")


class Feedback(Config):
    """How the force on the tool comes back to the hand."""

    scale: NonNegativeFloat = 0.15  # of the measured wrench
    force: NonNegativeFloat = 3.0  # N at most, after scaling
    torque: NonNegativeFloat = 0.1  # N m at most
    contact: NonNegativeFloat = 3.0  # measured N at which the rumble starts
    rumble: float = Field(default=0.8, ge=0, le=1)  # its strength at the hardest


class Preset(Hardware):
    """One YAML file of `config/devices`."""

    version: int = 1
    extends: str | None = None  # a preset that gives every key that this one leaves out
    console_deadman: bool = False  # whether the console's deadman counts too
    extras: tuple[Hardware, ...] = ()  # pedals and other things with buttons
    fine: float = Field(0.2, gt=0, le=1)  # share of the motion that is left in fine mode
    feedback: Feedback = Feedback()

    # A rate device
    axes: dict[str, Annotated[tuple[Input, ...], _inputs("axis")]] = {}  # each is a sum
    speed: PositiveFloat = 0.1  # m/s at full deflection
    angular_speed: PositiveFloat = 0.6  # rad/s
    dead_zone: float = Field(0.1, ge=0, lt=1)
    curve: float = Field(1.0, ge=1, le=5)  # the power that a deflection is raised to
    ramp: NonNegativeFloat = 0.0  # s from rest to full speed; stopping takes none
    press: PositiveFloat = 25.0  # N with which it pushes at most
    frozen: PositiveFloat | None = None  # s for which a deflection that never changes is believed

    # A tracked device
    scale: float = Field(1.0, gt=0, le=10)  # the arm's travel over the hand's
    angular_scale: float = Field(1.0, ge=0, le=10)

    @model_validator(mode="after")
    def _check_preset(self) -> Self:
        for name in self.axes.keys() - set(MOTIONS):
            raise ValueError(f"there is no motion {name}. {suggest(name, MOTIONS)}")
        if self.driver_settings().tracked == any(self.axes.values()):
            cure = "remove" if any(self.axes.values()) else "add"
            raise ValueError(
                f"axes are for drivers that give no pose: for {self.driver}, {cure} them."
            )
        parts: tuple[Hardware, ...] = (self, *self.extras)
        if not (self.console_deadman or any(part.buttons.get("deadman") for part in parts)):
            raise ValueError("nothing is the deadman: add it to buttons, or set console_deadman.")
        return self


def load_device(name: str | Path) -> Preset:
    """Return a shipped preset by name, or the user's by path."""
    return load_extending(Preset, "device", name, _inherited)


def _inherited(base: Keys, own: Keys, path: Path) -> Keys:
    """One driver's settings mean nothing to another."""
    same = own.get("driver", base.get("driver")) == base.get("driver")
    return {key: value for key, value in base.items() if same or key != "settings"}


def check_device(session: Session) -> None:
    """Refuse a seat or a preset that teleop_input would refuse."""
    parse_seat(session.seat)
    if session.device not in DEVICES:
        load_device(session.device).driver_settings().require_ready()

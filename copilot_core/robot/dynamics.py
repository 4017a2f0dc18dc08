"""How a robot really responds, as `identify` measures it. Only simulations act on this."""

from pydantic import Field, PositiveFloat

from copilot_core.files.config import Config

LONGEST_DELAY, LONGEST_LAG = 0.5, 2.0  # s
FINGER_SPEED = 0.1  # m/s, of the simulated gripper
HAND_MASS = 1.0  # kg, of the floating one


class Dynamics(Config):
    """The `dynamics` of a robot profile. Its `compliance` stays what the controller is given."""

    stiffness: PositiveFloat  # N/m
    damping: PositiveFloat  # N s/m
    angular_stiffness: PositiveFloat  # N m/rad
    angular_damping: PositiveFloat  # N m s/rad
    mass: float = Field(default=HAND_MASS, ge=0.5, le=30)  # kg that the spring seems to move
    delay: float = Field(default=0.0, ge=0, le=LONGEST_DELAY)  # s from robot/command to the arm
    friction: float = Field(default=0.0, ge=0, le=30)  # N of dry friction along each axis
    angular_friction: float = Field(default=0.0, ge=0, le=5)  # N m about each
    payload: float = Field(
        default=0.0, ge=-5, le=5
    )  # kg whose weight the controller does not carry
    gripper_lag: float = Field(default=0.0, ge=0, le=LONGEST_LAG)  # s until the fingers move
    gripper_speed: float = Field(default=FINGER_SPEED, ge=0.005, le=0.5)  # m/s of each finger
    binary_gripper: bool = False  # whether it is only ever open or shut
    spread: float = Field(default=0.2, ge=0, le=1)  # of lags, friction and payload, per trial

    def gains(self) -> dict[str, float]:
        """Return the four values that stand in for a profile's `compliance`."""
        keys = ("stiffness", "damping", "angular_stiffness", "angular_damping")
        return {key: getattr(self, key) for key in keys}

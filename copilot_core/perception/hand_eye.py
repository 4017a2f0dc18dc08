"""Where a camera is, on the wrist or in the cell, from views of a card and the tool's poses."""

from typing import Literal, NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError
from copilot_core.geometry import (
    Pose,
    compose,
    displace,
    displacement,
    from_rotvec,
    relative,
    rotate,
    to_matrix,
    turn_between,
)
from copilot_core.perception.markers import Detection, Intrinsics, opencv
from copilot_core.task.grasp import UPRIGHT

Mount = Literal["wrist", "fixed"]
FEWEST_VIEWS = 6
_LEAST_TURN = np.radians(4)  # the views' deviation about their second axis


class View(NamedTuple):
    """The card in one picture, and the fingertips at that moment."""

    fix: Detection
    tool: Pose


class Solution(NamedTuple):
    """A calibration. The residuals are of the card, which should be in one place in every view."""

    mount: Mount
    camera: Pose  # in the tool's frame on the wrist, and otherwise in the base frame
    residual: float  # m, root mean square
    angular_residual: float  # rad
    pixels: float  # by which its corners miss
    uncertainty: float  # m: the standard error of the camera's position


def calibrate(views: list[View], lens: Intrinsics, mount: Mount | None = None) -> Solution:
    """Return the calibration. Without `mount`, it is the kind that fits better."""
    if len(views) < FEWEST_VIEWS:
        raise UserError(
            f"the card is seen from only {len(views)} pose(s) with the arm at rest: stop for a "
            f"second at each of a dozen, and no fewer than {FEWEST_VIEWS}, with the card in view."
        )
    tools = _stack([view.tool for view in views])
    turns = turn_between(tools.orientation[:1], tools.orientation)
    if np.sqrt(max(np.linalg.eigvalsh(np.cov(turns.T))[1], 0)) < _LEAST_TURN:
        raise UserError(
            "the wrist hardly turns, or about one axis only: record again, and tilt it by 15 "
            "degrees or more in several directions."
        )
    mounts: list[Mount] = [mount] if mount else ["wrist", "fixed"]
    return min((_solve(views, tools, lens, each) for each in mounts), key=lambda s: s.pixels)


def _stack(poses: list[Pose]) -> Pose:
    return Pose(*map(np.concatenate, zip(*poses, strict=True)))


def _solve(views: list[View], tools: Pose, lens: Intrinsics, mount: Mount) -> Solution:
    from scipy.optimize import least_squares

    # Seen from the card, a fixed camera rides on a base that moves, so one solution serves both.
    carriers = tools if mount == "wrist" else relative(tools, Pose(np.zeros((1, 3)), UPRIGHT[None]))
    cards, cv2 = _stack([view.fix.pose for view in views]), opencv()
    given = [list(a) for p in (carriers, cards) for a in (to_matrix(p.orientation), p.position)]
    turn, shift = map(np.nan_to_num, cv2.calibrateHandEye(*given, method=cv2.CALIB_HAND_EYE_PARK))
    rough = Pose(shift.reshape(1, 3), from_rotvec(cv2.Rodrigues(turn)[0].reshape(1, 3)))
    rough_card = Pose(*(part[:1] for part in compose(compose(carriers, rough), cards)))

    # That trusts each view's tilt of the card, which is what a picture shows least well.
    owners = np.concatenate([np.full(len(view.fix.points), i) for i, view in enumerate(views)])
    points = np.concatenate([view.fix.points for view in views])
    pixels = np.concatenate([view.fix.pixels for view in views])

    def unpack(steps: Array) -> tuple[Pose, Pose]:
        return displace(rough, steps[None, :6]), displace(rough_card, steps[None, 6:])

    def misses(steps: Array) -> Array:
        camera, card = unpack(steps)
        position, orientation = relative(compose(carriers, camera), card)
        seen = position[owners] + rotate(orientation[owners], points)
        return (lens.project(seen) - pixels).ravel()

    fitted = least_squares(misses, np.zeros(12), loss="soft_l1", max_nfev=40)
    camera, card = unpack(fitted.x)
    off = displacement(card, compose(compose(carriers, camera), cards))
    residual, angular, missed = map(_rms, (off[:, :3], off[:, 3:], fitted.fun.reshape(-1, 2)))
    # A view's corners err together, as when the arm's pose is off, so views count, not corners.
    pulls = np.zeros((len(views), 12))
    np.add.at(pulls, owners.repeat(2), fitted.jac * fitted.fun[:, None])
    spread = pulls @ np.linalg.pinv(fitted.jac.T @ fitted.jac)
    uncertainty = float(np.sqrt((spread[:, :3] ** 2).sum() * len(views) / (len(views) - 2)))
    return Solution(mount, camera, residual, angular, missed, uncertainty)


def _rms(vectors: Array) -> float:
    return float(np.sqrt((vectors**2).sum(axis=1).mean()))

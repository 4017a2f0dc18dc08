"""Boards of ArUco markers: how they are laid out, and finding one in a picture."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from copilot_core.arrays import Array
from copilot_core.errors import UserError, install
from copilot_core.geometry import Pose, from_rotvec
from copilot_core.perception.marker_edges import sharpen
from copilot_core.perception.parts_file import CARD_IDS, MarkerBoard

CELLS = 6  # along a marker's side: four of code, within a black border
CARD_SIZE = 0.03  # m
_CLOCKWISE = np.array([[-1.0, 1], [1, 1], [1, -1], [-1, -1]])  # from the top left
_FEWEST = 2  # markers. One alone has two poses that look alike.
_MISFIT = 0.03  # share of a marker's side by which its corners may miss, if that is over a pixel

Corners = Mapping[int, Array]
"""Each marker's (4, 2) corners in a picture, by its id."""


def opencv() -> Any:
    """Return OpenCV, or say how to get it."""
    cure = f"{install('markers')}."
    try:
        import cv2
    except ImportError as error:
        raise UserError(f"markers need OpenCV: {cure}") from error
    if not hasattr(getattr(cv2, "aruco", None), "ArucoDetector"):
        raise UserError(f"markers need OpenCV 4.8 or newer, not {cv2.__version__}: {cure}")
    return cv2


class Board(NamedTuple):
    """Markers on a plane: x to the right, y up the page, and z out of it."""

    centres: dict[int, tuple[float, float]]  # m, by id
    size: float  # m along a black square's side

    def corners(self, number: int) -> Array:
        """Return a marker's (4, 3) corners, in OpenCV's order."""
        return np.c_[self.centres[number] + _CLOCKWISE * self.size / 2, np.zeros(4)]


def part_board(marker_board: MarkerBoard) -> Board:
    """Return the markers of a part's board."""
    centres = (_CLOCKWISE * marker_board.spread).tolist()
    return Board(
        {n: (x, y) for n, (x, y) in zip(marker_board.ids, centres, strict=True)}, marker_board.size
    )


def card_board(size: float = CARD_SIZE) -> Board:
    """Return the calibration card: three markers by three."""
    pitch = 1.4 * size
    places = enumerate(CARD_IDS)
    return Board({n: (pitch * (i % 3 - 1), pitch * (1 - i // 3)) for i, n in places}, size)


def _dictionary() -> Any:
    aruco = opencv().aruco
    return aruco.getPredefinedDictionary(aruco.DICT_4X4_50)


def marker_cells(number: int) -> Array:
    """Return a marker as (CELLS, CELLS) grey bytes."""
    return opencv().aruco.generateImageMarker(_dictionary(), number, CELLS)


class Intrinsics(NamedTuple):
    """A camera's intrinsics."""

    matrix: Array  # (3, 3)
    distortion: Array
    size: tuple[int, int]  # width and height
    fisheye: bool = False

    def straighten(self, pixels: Array) -> Array:
        """Return where (n, 2) pixels would lie without distortion."""
        if not (self.fisheye or self.distortion.any()):
            return pixels
        cv2 = opencv()
        undo = (cv2.fisheye if self.fisheye else cv2).undistortPoints
        return undo(pixels[:, None], self.matrix, self.distortion, P=self.matrix).reshape(-1, 2)

    def project(self, points: Array) -> Array:
        """Return the straightened pixels of (n, 3) points in the optical frame."""
        return (points / points[:, 2:]) @ self.matrix[:2].T


def intrinsics_of(info: Any) -> Intrinsics:
    """Return the intrinsics of a CameraInfo, from rclpy or from a bag."""
    matrix, distortion = np.array(info.k, float).reshape(3, 3), np.array(info.d, float)
    if not (matrix[0, 0] > 0 and np.isfinite([*matrix.flat, *distortion]).all()):
        raise UserError("its CameraInfo is empty: calibrate the lens, as camera_calibration does.")
    fisheye = info.distortion_model == "equidistant"
    if len(distortion) not in ((4,) if fisheye else (0, 4, 5, 8, 12, 14)):
        raise UserError(f"its distortion model {info.distortion_model} is unknown: use plumb_bob.")
    return Intrinsics(matrix, distortion, (int(info.width), int(info.height)), fisheye)


class Detector:
    """Finds markers' corners."""

    def __init__(self) -> None:
        self._cv2 = cv2 = opencv()
        settings = cv2.aruco.DetectorParameters()
        settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
        settings.minMarkerDistanceRate = 0.05  # or a narrow white margin swallows its marker
        self._detector = cv2.aruco.ArucoDetector(_dictionary(), settings)

    def corners(self, color: Array, lens: Intrinsics) -> Corners:
        """Return the straightened corners in an RGB picture. An id seen twice is left out."""
        if color.ndim != 3:
            raise UserError("its images are of depth: give the colour topic first.")
        if color.shape[1::-1] != lens.size:
            raise UserError("its CameraInfo is of another size than its images: check its driver.")
        grey = self._cv2.cvtColor(np.ascontiguousarray(color), self._cv2.COLOR_RGB2GRAY)
        found, ids, _ = self._detector.detectMarkers(grey)
        numbers = [] if ids is None else ids.ravel().tolist()
        sharp = {
            number: sharpen(grey, corners.reshape(4, 2).astype(float), CELLS, lens.straighten)
            for number, corners in zip(numbers, found, strict=True)
            if numbers.count(number) == 1
        }
        return {number: corners for number, corners in sharp.items() if corners is not None}


class Detection(NamedTuple):
    """A board in one picture."""

    pose: Pose  # in the optical frame, as a batch of one
    points: Array  # (n, 3) on the board
    pixels: Array  # (n, 2) where they were seen, straightened


def locate(board: Board, corners: Corners, lens: Intrinsics) -> Detection | None:
    """Return a board's pose; None if too few of its markers are seen, or if they disagree.

    One that disagrees with three or more others is left out: something may hide a part of it.
    """
    seen = [number for number in board.centres if number in corners]
    if len(seen) < _FEWEST:
        return None
    misfit, fix = _fit(board, corners, lens, seen)
    if misfit > 1 and len(seen) > _FEWEST + 1:
        fits = (_fit(board, corners, lens, [n for n in seen if n != left_out]) for left_out in seen)
        misfit, fix = min(fits, key=lambda fit: fit[0])
    return fix if misfit <= 1 else None


def _fit(
    board: Board, corners: Corners, lens: Intrinsics, seen: list[int]
) -> tuple[float, Detection | None]:
    """Return the worst marker's miss, as a share of what is allowed, and the pose."""
    points = np.concatenate([board.corners(number) for number in seen])
    pixels = np.concatenate([corners[number] for number in seen])
    cv2, given = opencv(), (points, pixels, lens.matrix, None)
    solved, turn, shift = cv2.solvePnP(*given, flags=cv2.SOLVEPNP_IPPE)
    if not (solved and np.isfinite(turn).all()):
        return np.inf, None
    turn, shift = cv2.solvePnPRefineLM(*given, turn, shift)
    misses = lens.project(points @ cv2.Rodrigues(turn)[0].T + shift.T) - pixels
    miss = np.sqrt((misses**2).sum(axis=1).reshape(-1, 4).mean(axis=1)).max()
    side = np.linalg.norm(pixels[::4] - pixels[1::4], axis=1).mean()
    pose = Pose(shift.reshape(1, 3), from_rotvec(turn.reshape(1, 3)))
    return miss / max(1.0, _MISFIT * side), Detection(pose, points, pixels)

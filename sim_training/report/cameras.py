"""Two views of a saved scene: close on the held part, and the whole arm."""

from pathlib import Path
from typing import Self

import mujoco
import numpy as np
from PIL import Image

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, rotate
from sim_training.world.scene import TABLE_COLOUR, XYZW
from sim_training.world.shapes import HIDDEN

_FINE = 2  # Pictures are drawn this many times too large and shrunk, which smooths their edges.
_STEADY = 8  # policy steps, before and after, over which the close view's aim is averaged
_ABOVE_PART = 0.022  # m from the held part's leading end to the close view's centre
_AT_FIXTURE = 0.002  # m above the mouth, at which that view comes to rest
_SETTLES = (0.02, 0.07)  # m from the fixture: the view rests within one, follows beyond the other


class Cameras:
    """Draws the states of a `Take`. Sizes are widths and heights in pixels."""

    def __init__(self, scene: Path, close: tuple[int, int], whole: tuple[int, int]) -> None:
        self._model = model = mujoco.MjModel.from_binary_path(str(scene))
        self._data, self._held = mujoco.MjData(model), model.joint("held").qposadr[0]
        self._has_arm = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_JOINT, "joint1") >= 0
        looks = model.vis
        looks.global_.offwidth, looks.global_.offheight = _FINE * close[0], _FINE * close[1]
        looks.global_.fovy, looks.quality.offsamples, looks.quality.shadowsize = 30, 0, 0
        looks.headlight.ambient, looks.headlight.diffuse = [0.3] * 3, [0.45] * 3
        looks.headlight.specular = [0.05] * 3
        model.light_diffuse[:], model.light_specular[:] = 0.5, 0.1
        model.stat.extent, looks.map.znear = 1.0, 0.03
        table = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE
        model.geom_size[table, :2], model.geom_rgba[table] = 20, TABLE_COLOUR
        # The model is in the cell's frame, and the table that is drawn shows how that is turned.
        (drawn,) = np.flatnonzero(table & (model.geom_group < HIDDEN))
        self._room = Pose(model.geom_pos[drawn], model.geom_quat[drawn][XYZW])
        self._up = rotate(self._room.orientation, np.array([0.0, 0, 1]))
        self._close = mujoco.Renderer(model, _FINE * close[1], _FINE * close[0])
        self._whole = mujoco.Renderer(model, _FINE * whole[1], _FINE * whole[0])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close.close()
        self._whole.close()

    def shoot(self, states: Array, step: int) -> tuple[Image.Image, Image.Image | None]:
        """Return the close view at one step, and the arm's if there is an arm."""
        data = self._data
        data.qpos, data.mocap_pos[0], data.mocap_quat[0] = np.split(states[step], [-7, -4])
        mujoco.mj_fwdKinematics(self._model, data)
        near = states[max(step - _STEADY, 0) : step + _STEADY + 1]
        part, mouth = near[:, self._held : self._held + 3].mean(axis=0), data.mocap_pos[0]
        follows = np.interp(np.linalg.norm((part - mouth)[:2]), _SETTLES, (0, 1))
        aim = follows * part + (1 - follows) * mouth
        aim[2] += follows * _ABOVE_PART + (1 - follows) * _AT_FIXTURE
        level = np.cross(self._up, [0, 0, 1])
        gaze = _view_direction(azimuth=160, elevation=-30)
        if np.linalg.norm(level) > 0.5:  # Sideways, it looks past the hand from above.
            gaze = -0.7 * level - 0.55 * self._up - [0, 0, 0.45]
        close = self._draw(self._close, aim, 0.24, gaze)
        if not self._has_arm:
            return close, None
        aim = self._room.position + rotate(self._room.orientation, np.array([0.27, 0, 0.32]))
        gaze = rotate(self._room.orientation, _view_direction(azimuth=110, elevation=-18))
        return close, self._draw(self._whole, aim, 1.65, gaze)

    def _draw(
        self, renderer: mujoco.Renderer, aim: Array, distance: float, gaze: Array
    ) -> Image.Image:
        camera, gaze = mujoco.MjvCamera(), gaze / np.linalg.norm(gaze)
        camera.lookat, camera.distance = aim, distance
        camera.azimuth = np.degrees(np.arctan2(gaze[1], gaze[0]))
        camera.elevation = np.degrees(np.arcsin(gaze[2]))
        renderer.update_scene(self._data, camera)
        up = self._up - (self._up @ gaze) * gaze
        for eye in renderer.scene.camera:
            eye.up = up / np.linalg.norm(up)
        return Image.fromarray(renderer.render()).reduce(_FINE)


def _view_direction(azimuth: float, elevation: float) -> Array:
    around, tilt = np.radians([azimuth, elevation])
    return np.array([np.cos(around) * np.cos(tilt), np.sin(around) * np.cos(tilt), np.sin(tilt)])

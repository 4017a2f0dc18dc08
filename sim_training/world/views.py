"""The simulated cameras: one on the wrist and one over the scene, in colour and depth."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import mujoco
import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, multiply
from copilot_core.robot import RobotProfile
from copilot_core.task import Task
from copilot_core.task.cell_frame import CellFrame
from sim_training.world.assembly import DECOR, Parts
from sim_training.world.mounts import arm_mount, floating_mount
from sim_training.world.opengl import open_context
from sim_training.world.parts import parts_of
from sim_training.world.scene import TABLE_COLOUR, WXYZ, XYZW, build_model

SIZE = (320, 240)  # pixels: width and height
_NEAR, _FAR = 0.01, 4.0  # m
_FIELD = {"wrist": 62.0, "scene": 36.0}  # degrees from the picture's top to its bottom
_WRIST, _WRIST_AIM = np.array([-0.075, 0, -0.055]), np.array([0, 0, 0.03])  # in the tool's frame
_SCENE = np.array([0.4, 0, 0.38])  # m from its aim, which is midway between the parts
_OPTICAL = np.array([1.0, 0, 0, 0])  # MuJoCo's cameras look along -z, with y up
_PAPER = 1e-5  # m: half its thickness


class Shot(NamedTuple):
    """What one camera sees."""

    color: Array  # (height, width, 3) RGB bytes
    depth: Array | None  # (height, width) uint16 mm along the optical axis; 0 where nothing is
    pose: Pose  # of the optical frame (z forward, y down) in the base frame, as a batch of one


class Sticker(NamedTuple):
    """A square picture on a sheet's x-y plane, seen from +z with x to the right and y up."""

    pixels: Array  # (side, side) grey bytes
    centre: tuple[float, float]  # m
    side: float  # m
    height: float = 0.0  # m: the higher of two that overlap is the one seen


Sheets = Mapping[str, Sequence[Sticker]]


def _looking(eye: Array, aim: Array, up: Sequence[float]) -> dict[str, Array]:
    right = np.cross(aim - eye, up)
    return {"pos": eye, "xyaxes": np.r_[right, np.cross(right, aim - eye)]}


def _facing(up: Array) -> Array:
    """Return the way to a camera that sees a board from in front, aside and a little above."""
    level = np.cross(up, [0, 0, 1])
    if np.linalg.norm(level) < 0.1:
        return _SCENE
    return 0.3 * level / np.linalg.norm(level) + 0.25 * up + [0, 0, 0.38]


class _Furnished(Parts):
    """A task's parts, and then cameras and sheets, which add no joint and touch nothing."""

    def __init__(self, task: Task, sheets: Sheets) -> None:
        super().__init__(task)
        self._sheets = sheets

    def build(self, spec: mujoco.MjSpec, fixed: mujoco.MjsBody, held: mujoco.MjsBody) -> None:
        parts_of(self.task).build(spec, fixed, held)
        wrist = _looking(_WRIST, _WRIST_AIM, [0, 0, -1])
        spec.body("tool").add_camera(name="wrist", fovy=_FIELD["wrist"], **wrist)
        aim = np.array([*np.mean([self.task.layout.fixed, self.task.layout.held], axis=0), 0.045])
        frame = CellFrame.of(self.task)
        scene = _looking(aim + (_facing(frame.up) if frame.moved else _SCENE), aim, frame.up)
        spec.worldbody.add_camera(name="scene", fovy=_FIELD["scene"], **scene)
        for sheet, stickers in self._sheets.items():
            body = spec.worldbody.add_body(name=f"sheet {sheet}", mocap=True, pos=[0, 0, -1])
            for number, (pixels, centre, side, z) in enumerate(stickers):
                name, flat = f"{sheet} {number}", mujoco.mjtTexture.mjTEXTURE_2D
                height, width = pixels.shape
                texture = spec.add_texture(name=name, type=flat, width=width, height=height)
                texture.data = np.repeat(pixels[..., None], 3, axis=2).tobytes()
                material = spec.add_material(name=name, specular=0)
                material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
                box = {"size": [side / 2, side / 2, _PAPER], "pos": [*centre, z]}
                body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, material=name, **box, **DECOR)


class Views:
    """Draws states of one cell. It has a model of its own, so it cannot disturb the physics."""

    def __init__(
        self,
        task: Task,
        robot: RobotProfile,
        size: tuple[int, int] = SIZE,
        sheets: Sheets | None = None,
    ) -> None:
        """`sheets`, such as printed markers, are out of sight until `lay` puts them somewhere."""
        self._frame = CellFrame.of(task)  # Only qpos is in it: all poses are in the base frame.
        arm = self._frame.arm(robot)
        mount = arm_mount(arm, robot) if arm else floating_mount(robot.compliance)
        self._model = model = build_model(task, _Furnished(task, sheets or {}), mount)
        self._data, self.size, self.joints = mujoco.MjData(model), size, int(model.nq)
        looks = model.vis
        looks.global_.offwidth, looks.global_.offheight = size
        # In software, shadows and smoothed edges each cost more than the picture itself.
        looks.quality.offsamples, looks.quality.shadowsize = 0, 0
        looks.quality.numslices, looks.quality.numstacks, looks.quality.numquads = 16, 4, 1
        looks.headlight.ambient, looks.headlight.diffuse = [0.3] * 3, [0.4] * 3
        looks.headlight.specular = [0.05] * 3
        model.light_diffuse[:], model.light_specular[:], model.light_castshadow[:] = 0.45, 0.1, 0
        model.stat.extent, looks.map.znear, looks.map.zfar = 1.0, _NEAR, _FAR
        model.geom_rgba[model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE] = TABLE_COLOUR

        self._opengl = open_context(*size)
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._scene, self._options = mujoco.MjvScene(model, model.ngeom + 16), mujoco.MjvOption()
        self._camera = mujoco.MjvCamera()
        self._camera.type = mujoco.mjtCamera.mjCAMERA_FIXED

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Give back OpenGL's memory."""
        self._opengl.make_current()
        self._context.free()
        self._opengl.free()

    def matrix(self, name: str) -> Array:
        """Return a camera's 3 x 3 intrinsic matrix. Pixel centres are at whole numbers."""
        width, height = self.size
        focal = height / 2 / np.tan(np.radians(_FIELD[name]) / 2)
        return np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])

    def lay(self, sheet: str, pose: Pose) -> None:
        """Put a sheet somewhere, from the next `show` on."""
        self._move(f"sheet {sheet}", pose)

    def show(self, qpos: Array, fixed: Pose) -> None:
        """Take on a state: one row of the simulation's qpos, and the fixed part's true pose."""
        self._data.qpos = qpos
        self._move("fixed", fixed)
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_comPos(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)

    def pose(self, name: str) -> Pose:
        """Return where a camera's optical frame is, in the state that is shown."""
        camera, turned = self._data.camera(name), np.empty(4)
        mujoco.mju_mat2Quat(turned, camera.xmat)
        optical = multiply(turned[None, XYZW], _OPTICAL)
        return self._frame.to_base(Pose(camera.xpos[None].copy(), optical))

    def on_board(self, pose: Pose) -> Pose:
        """Return a pose as seen from the table, or from the board that the parts are on."""
        return self._frame.to_cell(pose)

    def held(self, qpos: Array) -> Pose:
        """Return where a state has the held part."""
        values = qpos[None, self._model.joint("held").qposadr[0] :]
        return self._frame.to_base(Pose(values[:, :3].copy(), values[:, 3:7][:, XYZW]))

    def shoot(self, name: str, depth: bool = True) -> Shot:
        """Return what the camera `wrist` or `scene` sees."""
        model, (width, height) = self._model, self.size
        self._camera.fixedcamid, everything = model.camera(name).id, mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            model, self._data, self._options, None, self._camera, everything, self._scene
        )
        color, frame = np.empty((height, width, 3), np.uint8), mujoco.MjrRect(0, 0, width, height)
        nearness = np.empty((height, width), np.float32) if depth else None
        self._opengl.make_current()
        mujoco.mjr_render(frame, self._scene, self._context)
        mujoco.mjr_readPixels(color, nearness, frame, self._context)
        millimetres = None if nearness is None else _millimetres(nearness[::-1])
        return Shot(color[::-1].copy(), millimetres, self.pose(name))

    def _move(self, body: str, pose: Pose) -> None:
        index, pose = self._model.body(body).mocapid[0], self._frame.to_cell(pose)
        self._data.mocap_pos[index] = pose.position[0]
        self._data.mocap_quat[index] = pose.orientation[0, WXYZ]


def _millimetres(nearness: Array) -> Array:
    """Undo the projection, whose buffer runs from 1 at the near plane to 0 at the far one."""
    distance = (1000 * _NEAR * _FAR) / (_NEAR + nearness * (_FAR - _NEAR))
    return ((distance + 0.5) * (nearness > 0)).astype(np.uint16)

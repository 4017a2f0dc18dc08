"""The task's MuJoCo model as shapes for the page to draw, and where they are now.

MuJoCo does only the kinematics here, so the host needs no OpenGL.
"""

import math
from typing import Any

import mujoco
import numpy as np

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, compose, relative
from copilot_core.task.cell_frame import CellFrame
from copilot_nodes.console.topic_cache import Setup, TopicCache
from sim_training.world.mounts import arm_mount, floating_mount
from sim_training.world.parts import parts_of
from sim_training.world.scene import STROKE, WXYZ, XYZW, build_model
from sim_training.world.shapes import HIDDEN

_DIGITS = 5  # 10 micrometres, so that a scene at rest sends nothing
_QUIET_FORCE = 0.7  # N of sensor noise, shown as none
_UNSURE_FORCE = {"joint_torque": 6.0}  # N that a sensor may report with nothing touched; else 1


class Scene:
    """Poses come from the simulator's truth, or on a real robot from what is measured."""

    def __init__(self, setup: Setup, cache: TopicCache, measured: bool = False) -> None:
        """A bag holds no truth, so its scene is `measured` whatever the robot."""
        self._is_measured = measured or setup.profile.real
        self._setup, self._cache, profile = setup, cache, setup.profile
        self._frame = CellFrame.of(setup.task)  # The model is in it; the page is in the base's.
        arm = self._frame.arm(profile)
        mount = arm_mount(arm, profile) if arm else floating_mount(profile.compliance)
        self._parts = parts_of(setup.task)
        self._model = model = build_model(setup.task, self._parts, mount)
        self._thread: Array | None = None  # the judge's memory, for a part that is screwed on
        self._data, self._joints = mujoco.MjData(model), len(arm.joints) if arm else 0
        self._ids = {name: model.body(name).id for name in ("fixed", "held", "hand", "tool")}
        self._roles = ["arm"]  # The world carries the arm's foot.
        for body in range(1, model.nbody):
            name, parent = model.body(body).name, self._roles[model.body_parentid[body]]
            self._roles.append(name if name in ("fixed", "held", "hand") else parent)

    def shapes(self) -> dict[str, Any]:
        """Return the page's `scene` message: each body's role and visible geoms."""
        model, task = self._model, self._setup.task
        bodies: list[dict[str, Any]] = [{"role": role, "geoms": []} for role in self._roles]
        for index in np.flatnonzero(model.geom_group < HIDDEN):
            kind = mujoco.mjtGeom(model.geom_type[index]).name.removeprefix("mjGEOM_").lower()
            geom = {
                "kind": kind,
                "size": model.geom_size[index].tolist(),
                "pose": [*model.geom_pos[index].tolist(), *model.geom_quat[index][XYZW].tolist()],
                "colour": model.geom_rgba[index, :3].tolist(),
            }
            if kind == "mesh":
                mesh = model.mesh(model.geom_dataid[index])
                points = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
                faces = model.mesh_face[mesh.faceadr[0] :][: mesh.facenum[0]]
                geom["triangles"] = points[faces].tolist()
            if kind != "plane":  # The page draws its own table.
                bodies[model.geom_bodyid[index]]["geoms"].append(geom)
        middle = np.mean([task.layout.fixed, task.layout.held], axis=0)
        centre = self._frame.point_to_base([*middle, 0.05]).tolist()
        sizes = {"length": task.parts.length, "depth": task.parts.depth, "grasp": task.grasp.height}
        out = (-np.array(task.layout.approach) / np.linalg.norm(task.layout.approach)).tolist()
        unsure = _UNSURE_FORCE.get(self._setup.profile.sensor, 1.0)
        about = {"unsure": unsure, "kind": task.parts.kind, "symmetry": task.parts.symmetry}
        about |= {"turn": task.parts.dimensions["turn"]} if task.parts.kind == "nut" else {}
        return {"bodies": bodies, "centre": centre, "out": out, **sizes, **about}

    def frame(self) -> dict[str, Any]:
        """Return the page's `frame` message. What is not known now is None, and is not drawn."""
        bodies = self._measured() if self._is_measured else self._simulated()
        force = (self._values("robot/wrench") or [])[:3]
        if force and math.hypot(*force) < _QUIET_FORCE:
            force = [0.0] * 3
        return {
            "bodies": bodies,
            **{name: bodies[self._ids[name]] for name in ("tool", "held", "fixed")},
            "gripper": round((self._values("robot/gripper") or [1.0])[0], 2),
            "command": _rounded(self._values("operator/pose")),
            "residual": _rounded(self._values("copilot/residual")),
            "force": [round(part, 1) for part in force] or None,
            "turned": self._turned(bodies[self._ids["fixed"]], bodies[self._ids["held"]]),
        }

    def _turned(self, *parts: list[float] | None) -> int | None:
        """Return the degrees that a nut has made on its thread, as the simulator counts them."""
        # Measured poses are too far off to tell whether the thread has caught.
        if self._setup.task.parts.kind != "nut" or self._is_measured or not all(parts):
            return None
        held = relative(*(Pose(*np.split(np.array([pose]), [3], axis=1)) for pose in parts))
        if self._thread is None:
            self._thread = np.zeros((1, self._parts.memory_size))
            self._parts.assess(held, self._thread)
            self._thread[:, 1:] = 0
        self._parts.assess(held, self._thread)
        return max(int(np.degrees(self._thread[0, 1])), 0)

    def _values(self, topic: str) -> list[float] | None:
        return self._cache.values(topic, self._setup.profile.base_frame)

    def _angles(self, topic: str, count: int) -> Array | None:
        angles = np.array(self._cache.recent(topic) or [])[:count]
        return angles if len(angles) == count and np.isfinite(angles).all() else None

    def _simulated(self) -> list[list[float] | None]:
        if (qpos := self._angles("sim/qpos", self._model.nq)) is None:
            return [None] * self._model.nbody
        self._data.qpos = qpos
        fixed = self._values("sim/fixed_pose")
        return self._known(self._pose_all(fixed), fixed=fixed is not None)

    def _measured(self) -> list[list[float] | None]:
        data, modelled = self._data, not self._setup.sentence
        tool, fixed, held = map(self._values, ("robot/pose", "scene/fixed_pose", "scene/held_pose"))
        if (angles := self._angles("robot/joint_states", self._joints)) is not None:
            data.qpos[: self._joints] = angles
        opening = STROKE * np.clip((self._values("robot/gripper") or [1.0])[0], 0, 1)
        data.joint("left").qpos = data.joint("right").qpos = opening
        if held:
            data.joint("held").qpos = self._in_model(held)
        poses = self._pose_all(fixed)
        if tool:  # The hand goes where the robot says that it is, whatever our arm's model says.
            at = Pose(np.array([tool[:3]]), np.array([tool[3:]]))
            poses[[self._ids["hand"], self._ids["tool"]]] = tool
            for finger, side in (("left", 1), ("right", -1)):
                local = Pose(np.array([[0, side * opening, 0]]), np.array([[0.0, 0, 0, 1]]))
                poses[self._model.body(finger).id] = np.hstack(compose(at, local))
        return self._known(
            poses,
            arm=angles is not None,
            hand=bool(tool),
            fixed=modelled and bool(fixed),
            held=modelled and bool(held),
        )

    def _pose_all(self, fixed: list[float] | None) -> Array:
        data = self._data
        if fixed:
            data.mocap_pos[0], data.mocap_quat[0] = np.split(self._in_model(fixed), [3])
        mujoco.mj_kinematics(self._model, data)
        return np.hstack(self._frame.to_base(Pose(data.xpos, data.xquat[:, XYZW])))

    def _in_model(self, pose: list[float]) -> Array:
        position, orientation = self._frame.to_cell(Pose(*np.split(np.array([pose]), [3], axis=1)))
        return np.hstack([position[0], orientation[0, WXYZ]])

    def _known(self, poses: Array, **known: bool) -> list[list[float] | None]:
        rows = zip(poses.round(_DIGITS).tolist(), self._roles, strict=True)
        return [pose if known.get(role, True) else None for pose, role in rows]


def _rounded(values: list[float] | None) -> list[float] | None:
    return [round(value, _DIGITS) for value in values] if values else None

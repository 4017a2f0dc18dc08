"""The floating gripper's scenes, stepped by Drake."""

import numpy as np
from pydrake import all as drake
from scipy.spatial.transform import Rotation

from copilot_core.arrays import Array
from copilot_core.geometry import Pose, from_rotvec, inverse, multiply, rotate, wrapped
from copilot_core.robot import RobotProfile
from copilot_core.task import Task
from sim_training.drake.scene import Scene
from sim_training.world.drives import FloatingDrive
from sim_training.world.layout import POINTING_DOWN
from sim_training.world.physics import Physics, Placement
from sim_training.world.scene import PHYSICS_RATE, STROKE, WXYZ


def _joints(tool: Pose) -> Array:
    """Return the hand's six joints for (..., 3) positions and (..., 4) quaternions."""
    turns = multiply(tool.orientation, inverse(POINTING_DOWN)).reshape(-1, 4)
    angles = Rotation.from_quat(turns).as_euler("XYZ").reshape(tool.position.shape)
    return np.concatenate([tool.position, angles], axis=-1)


def _transform(pose: Pose, row: int) -> object:
    return drake.RigidTransform(drake.Quaternion(pose.orientation[row, WXYZ]), pose.position[row])


class DrakePhysics(Physics):
    """MuJoCo's `batch` is never stepped here. It mirrors each scene, so that it can be drawn."""

    drive: "DrakeDrive"

    def __init__(self, task: Task, robot: RobotProfile, n: int, friction: float) -> None:
        """`friction` is a factor on the task's, for all scenes."""
        super().__init__(task, robot, n, threads=1)
        scene = Scene(self.parts, robot, friction * task.parts.friction)
        self.drive = DrakeDrive(self, scene, robot, self._weight)

    def place(self, rows: Array, placement: Placement) -> None:
        """Put scenes at rest in new places, with the gripper open."""
        super().place(rows, placement)
        self.drive.start(rows, placement)

    def restore(self, rows: Array, states: Array) -> None:
        """Refuse: only training joins trials midway."""
        raise NotImplementedError("nothing is trained in Drake")


class DrakeDrive(FloatingDrive):
    """Steps a simulator for each scene, and gives its state as MuJoCo's sensors would."""

    def __init__(self, physics: Physics, scene: Scene, robot: RobotProfile, weight: Array) -> None:
        super().__init__(physics.batch)
        self._scene, self._weight, n = scene, weight, physics.batch.nsim
        self._simulators = [scene.new_simulator() for _ in range(n)]
        self._nominal = np.array(
            [[gain.p, gain.d] for gain in (s.get_controller_gains() for s in scene.springs)]
        )
        self._gains, self._yaw = np.tile(self._nominal, (n, 1, 1)), np.zeros(n)
        plant = scene.plant
        names = ("x", "y", "z", "roll", "pitch", "yaw", "left", "right")
        self._hand = [plant.GetJointByName(name).position_start() for name in names]
        self._held = scene.held.floating_positions_start() + np.array([4, 5, 6, 0, 1, 2, 3])
        self._wheels = [wheel.position_start() for wheel in scene.wheels]

    def start(self, rows: Array, placement: Placement) -> None:
        """Lay Drake's scenes out."""
        scene, hands = self._scene, _joints(placement.tool)
        self._yaw[rows] = hands[:, 5]
        for i, row in enumerate(rows):
            self._simulators[row] = _, context = scene.new_simulator()
            scene.plant.SetPositions(context, scene.gripper, [*hands[i], STROKE, STROKE])
            scene.plant.SetFreeBodyPose(context, scene.held, _transform(placement.held, i))
            scene.seat.SetPoseInParentFrame(context, _transform(placement.fixed, i))

    def vary(self, rows: Array, stiffness: Array, damping: Array) -> None:
        """Scale the spring's gains."""
        self._gains[rows] = self._nominal * np.repeat(np.stack([stiffness, damping], 2), 3, axis=1)

    def roll(self, rows: Array, targets: Array) -> Array:
        """Step, and return the sensors."""
        scene, plant = self._scene, self._scene.plant
        wanted = np.zeros((*targets.shape[:2], 14))
        wanted[..., :6] = _joints(Pose(targets[..., :3], targets[..., 3:7]))
        wanted[..., 5] = self._yaw[rows, None] + wrapped(wanted[..., 5] - self._yaw[rows, None])
        wanted[..., 6], self._yaw[rows] = STROKE * targets[..., 7], wanted[:, -1, 5]
        positions = np.zeros((*targets.shape[:2], plant.num_positions()))
        forces = np.zeros((*targets.shape[:2], 8))
        command = plant.get_desired_state_input_port(scene.gripper)
        contact = plant.get_generalized_contact_forces_output_port(scene.gripper)
        for i, row in enumerate(rows):
            simulator, context = self._simulators[row]
            for spring, (stiffness, damping) in zip(scene.springs, self._gains[row], strict=True):
                spring.set_controller_gains(drake.PdControllerGains(p=stiffness, d=damping))
            done = round(context.get_time() * PHYSICS_RATE)
            for step, state in enumerate(wanted[i]):
                command.FixValue(context, state)
                simulator.AdvanceTo((done + step + 1) / PHYSICS_RATE - 1e-9)
                positions[i, step], forces[i, step] = (
                    plant.GetPositions(context),
                    contact.Eval(context),
                )
        return self._sensors(rows, positions, forces)

    def _sensors(self, rows: Array, positions: Array, forces: Array) -> Array:
        hand, held, axes = positions[..., self._hand], positions[..., self._held], np.eye(3)
        roll, pitch, yaw = (from_rotvec(hand[..., 3 + i, None] * axes[i]) for i in range(3))
        tilted = multiply(roll, pitch)
        turned = multiply(multiply(tilted, yaw), POINTING_DOWN)
        hinges = np.stack(
            [0 * hand[..., :3] + axes[0], rotate(roll, axes[1]), rotate(tilted, axes[2])], -2
        )
        torque = np.linalg.solve(hinges, forces[..., 3:6, None])[..., 0]
        at_wrist = [
            -rotate(inverse(turned), each) for each in (forces[..., :3] + self._weight, torque)
        ]
        tool = np.concatenate([hand[..., :3], turned[..., WXYZ]], axis=-1)
        mirrored = (positions[:, -1, self._wheels], tool[:, -1], hand[:, -1, 6:], held[:, -1])
        self._batch.qpos[rows] = np.hstack(mirrored)
        return np.concatenate([tool, held, *at_wrist, hand[..., 6:7]], axis=-1)

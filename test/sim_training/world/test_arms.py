"""Each arm under each controller, as a lab would check a real one."""

import numpy as np
import pytest

from copilot_core.command import Command
from copilot_core.errors import UserError
from copilot_core.geometry import Pose, displace, displacement, turn
from copilot_core.robot import load_robot
from copilot_core.robot.arm import load_arm
from copilot_core.robot.kinematics import Chain
from copilot_core.task_file import load_task
from sim_training.rig import Rig, Setup
from sim_training.world.force_sensors import SENSORS, Errors, ModelledSensor
from sim_training.world.layout import POINTING_DOWN, draw_placement
from sim_training.world.mounts import TOOL_LENGTH
from sim_training.world.physics import Physics
from sim_training.world.scene import PHYSICS_RATE

ARMS = ["fr3", "fr3_admittance", "xarm7", "xarm7_impedance"]
TASK = load_task("peg")
CLEAR = (0.45, -0.22, 0.2)  # of the parts and the table


class Bench:
    """Robots at rest, with a record of every physics step that follows."""

    def __init__(self, name, positions, turns=None, **changes):
        n = len(positions)
        self.robot, self.rows = load_robot(name).model_copy(update=changes), np.arange(n)
        down = turn(np.tile(POINTING_DOWN, (n, 1)), np.array(turns or np.zeros((n, 3)), float))
        self.start = self.target = Pose(np.array(positions, float), down)
        self.physics = Physics(TASK, self.robot, n, 1)
        placement = draw_placement(TASK, n, np.random.default_rng(0))
        self.physics.place(self.rows, placement._replace(tool=self.start))
        self.angles, self.speeds, self.torques, self.forces, self.offsets = [], [], [], [], []
        self.applied = self.physics.batch.bind("qfrc_actuator")

    def move(self, offsets, seconds):
        """Lead the targets at an even pace to `offsets` from the start."""
        before, steps = displacement(self.start, self.target), round(seconds * PHYSICS_RATE)
        for share in np.arange(1, steps + 1) / steps:
            self.target = displace(self.start, before + share * (np.array(offsets) - before))
            targets = np.hstack([*self.target, np.ones((len(self.rows), 1))])[:, None]
            self.forces.append(
                np.linalg.norm(self.physics.step(self.rows, targets)[:, 0, :3], axis=1)
            )
            self.offsets.append(displacement(self.start, self.physics.read().tool))
            self.angles.append(self.physics.batch.qpos[:, :7].copy())
            self.speeds.append(self.physics.batch.qvel[:, :7].copy())
            self.torques.append(self.applied[:, :7].copy())
        return self.offsets[-1]

    def wait(self, seconds):
        return self.move(displacement(self.start, self.target), seconds)

    def push(self, wrenches):
        """Apply wrenches at the fingertips, beyond the wrist sensor."""
        self.physics.batch.body("tool").xfrc_applied[:] = wrenches


@pytest.mark.parametrize("name", ARMS)
def test_an_arm_starts_at_the_placement_and_its_motors_carry_its_weight(name):
    bench = Bench(name, [CLEAR, (0.55, 0.2, 0.1)], [(0, 0, 0), (0.1, -0.1, 1.3)])
    assert abs(displacement(bench.start, bench.physics.read().tool)).max() < 1e-5
    assert abs(bench.wait(0.5)).max() < 1e-4
    assert abs(bench.physics.read().wrench).max() < 0.01
    assert (abs(bench.torques[-1][:, 1]) > 15).all()


@pytest.mark.parametrize("name", ARMS)
def test_the_fingertips_have_the_profiles_stiffness_on_every_axis(name):
    bench = Bench(name, [CLEAR] * 7, friction_compensation=1.0)
    factors = np.array([[1, 1]] * 6 + [[2.0, 2.0]])
    bench.physics.vary(bench.rows, np.ones(7), factors, factors**0.5)
    loads = np.diag([20.0, 20, 20, 2, 2, 2])[[0, 1, 2, 3, 4, 5, 2]]
    bench.push(loads)
    gains = bench.robot.compliance
    expected = loads / np.repeat([gains.stiffness, gains.angular_stiffness], 3) / factors[:, :1]
    assert (abs(bench.wait(3) - expected) < np.repeat([0.0002, 0.003], 3)).all()


@pytest.mark.parametrize(("name", "short"), [("fr3", True), ("xarm7", False)])
def test_joint_friction_stops_a_plain_spring_short_and_servos_overcome_it(name, short):
    bench = Bench(name, [CLEAR], friction_compensation=0.0)
    assert bench.physics.model.dof_frictionloss[0] >= 1
    bench.move([0.05, 0, 0, 0, 0, 0], 0.5)
    assert (0.05 - bench.wait(2)[0, 0] > 0.001) == short


def test_the_fr3s_torques_are_those_of_crisps_law():
    bench = Bench("fr3", [CLEAR])
    bench.move([0.02, -0.01, 0.01, 0.05, -0.03, 0.1], 0.2)
    physics = bench.physics
    weight = physics.batch.bind("qfrc_gravcomp")
    physics.batch.ctrl[:, 7:14] = 0  # the posture term
    physics.restore(bench.rows, physics.save(bench.rows))
    angles, speeds = physics.drive.joints(bench.rows)
    jacobian = Chain(physics.arm, TOOL_LENGTH).forward(angles).jacobian[0]
    error = displacement(physics.read().tool, bench.target)[0]
    wrench = np.repeat([1000, 40], 3) * error - np.repeat([170, 9], 3) * (jacobian @ speeds[0])
    applied = bench.applied[0, :7] - weight[0, :7]
    np.testing.assert_allclose(applied, jacobian.T @ wrench, atol=1e-4)


class Sweep:
    """Moves 50 mm and turns 0.4 rad in one smooth second."""

    def __init__(self, *_):
        self.seconds = 0

    def reset(self, which, view):
        self.start = view.tool

    def act(self, view):
        self.seconds += 1 / 15
        share = (1 - np.cos(np.pi * min(self.seconds, 1))) / 2
        return Command(
            displace(self.start, share * np.array([0.03, 0.04, 0, 0, 0, 0.4])), view.gripper
        )


@pytest.mark.parametrize("name", ARMS)
def test_with_shaping_an_arm_follows_as_the_floating_gripper_does(name):
    def path(robot):
        rig = Rig(Setup(TASK, robot.model_copy(update={"sensor": "ideal"})), Sweep, 1, 0)
        return np.array([rig.step() or rig.cell.truth.tool.position[0] for _ in range(25)])

    ideal, robot = path(load_robot("gripper")), load_robot(name)
    assert np.linalg.norm(path(robot) - ideal, axis=1).max() < 0.003
    plain = path(robot.model_copy(update={"shaping": None}))
    assert np.linalg.norm(plain - ideal, axis=1).max() > 0.007


@pytest.mark.parametrize("name", ARMS)
def test_an_arm_pressed_on_the_table_comes_to_rest_at_the_springs_force(name):
    places = [(0.5, -0.25, 0.018), (0.35, -0.2, 0.022), (0.55, 0.25, 0.022), (0.4, 0.25, 0.022)]
    bench = Bench(name, places, [(0, 0, 0), (0.1, 0, 0), (0, 0.1, 1.2), (0.1, 0.1, -1.2)])
    # An admittance is calm only behind its sensor's filter. Here that is the sensor's only flaw.
    filtered = Errors(seconds=SENSORS[bench.robot.sensor].seconds)
    bench.physics.connect(ModelledSensor([filtered], 4, np.random.default_rng(0)))
    bench.move([0, 0, -0.03, 0, 0, 0], 0.75)
    sunk = bench.wait(3.25)[:, 2]
    spring = bench.robot.compliance.stiffness * (0.03 + sunk)
    assert (spring > 15).all()
    assert bench.physics.read().wrench[:, 2] == pytest.approx(spring, abs=1)
    assert np.ptp(bench.forces[-75:], axis=0).max() < 1.5


@pytest.mark.parametrize("name", ARMS)
def test_no_motor_gives_more_than_its_torque_limit(name):
    bench = Bench(name, [CLEAR])
    bench.push([0, 150, 0, 0, 0, 0] if name.startswith("fr3") else [0, 0, 0, 0, 0, 30])
    bench.move([0, -0.3, 0.2, 0, 0, 0], 1 / PHYSICS_RATE)
    bench.wait(0.3)
    used = abs(np.array(bench.torques)) / bench.physics.arm.column("torque")
    assert used.max() == pytest.approx(1)


@pytest.mark.parametrize("name", ARMS)
def test_a_target_out_of_reach_stretches_the_arm_calmly_and_it_comes_back(name):
    bench = Bench(name, [(0.55, 0, 0.25)])
    bench.move([0.35, 0, 0, 0, 0, 0], 2)
    assert 0.1 < bench.wait(3)[0, 0] < 0.345
    assert abs(np.array(bench.speeds[-30:])).max() < 0.1
    bench.move(np.zeros(6), 2)
    assert (abs(bench.wait(1.5)) < np.repeat([0.002, 0.03], 3)).all()
    assert abs(np.array(bench.speeds)).max() < 3.14


@pytest.mark.parametrize("name", ARMS)
def test_a_joint_stops_at_its_limit_and_does_not_wind_up(name, tmp_path):
    arm = load_arm(load_robot(name).arm)
    joints = list(arm.joints)
    joints[::2] = [joint.model_copy(update={"range": (-0.5, 0.5)}) for joint in joints[::2]]
    narrow = arm.model_copy(update={"joints": tuple(joints)})
    (tmp_path / "arm.yaml").write_text(narrow.model_dump_json())
    bench = Bench(name, [(0.5, 0, 0.2)], arm=str(tmp_path / "arm.yaml"))
    bench.move([0, 0, 0, 0, 0, 1.2], 1.5)
    bench.wait(1)
    most = 0.49 if bench.robot.controller == "admittance" else 0.52  # A spring meets the stop.
    assert 0.38 < abs(np.array(bench.angles)[..., ::2]).max() < most
    bench.move(np.zeros(6), 1.5)
    assert (abs(bench.wait(1)) < np.repeat([0.002, 0.03], 3)).all()


@pytest.mark.parametrize("name", ["fr3", "xarm7"])
def test_a_saved_state_goes_on_alike_in_another_row(name):
    bench = Bench(name, [CLEAR, (0.5, 0.2, 0.3)])
    bench.move([0.02, 0, 0, 0, 0.03, 0], 0.2)
    physics, target = bench.physics, np.hstack([*bench.target, np.ones((2, 1))])[0]
    physics.restore(np.array([1]), physics.save(np.array([0])))
    physics.step(bench.rows, np.tile(target, (2, 30, 1)))
    first, second = physics.read().tool.position
    assert second == pytest.approx(first, abs=1e-5)


def test_a_start_out_of_reach_is_explained():
    with pytest.raises(UserError, match="xarm7 cannot reach"):
        Bench("xarm7", [(0.9, 0, 0.1)])

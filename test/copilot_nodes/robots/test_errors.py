"""Profiles of real robots, their bring-up, and the one line for each way of not getting there."""

import json
import os
import socket
import struct
import sys
import threading

import numpy as np
import pytest

from copilot_core.errors import UserError
from copilot_core.files.config import read_mapping
from copilot_core.files.paths import config_dir
from copilot_core.robot import load_robot, require_person
from copilot_nodes.robots.needs import require_driver
from copilot_nodes.session import Session
from copilot_nodes.tools.commissioning.live import live_motion

from support.fzi import mobility
from support.rehearsal import CELL, profile

REAL = ("franka", "franka_fzi", "franky", "ur5e", "xarm7_ros2", "rehearsal")


@pytest.mark.parametrize("name", REAL)
def test_no_real_robot_takes_the_simulated_operator(name):
    with pytest.raises(UserError, match="never drives a real robot"):
        require_person(load_robot(name), "sim")


@pytest.mark.parametrize("name", REAL[:-1])
def test_a_shipped_real_profile_is_not_ready_until_a_lab_has_made_it_its_own(name, tmp_path):
    def unready(**sections):
        (tmp_path / "cell.yaml").write_text(json.dumps({"extends": name} | sections))
        return load_robot(tmp_path / "cell.yaml").unready

    assert "limits.workspace_low and limits.workspace_high: run" in load_robot(name).unready
    assert "own limits.workspace_high: run" in unready(limits={"workspace_low": [0.3, 0, 0.1]})
    assert "--workspace" in unready(wrench={"verified": True})
    assert "not verified: run `teleop-copilot first-run" in unready(limits=CELL)
    assert unready(limits=CELL, wrench={"verified": True}) == ""


@pytest.mark.parametrize(
    ("wrench", "verified"),
    [
        ({"sign": -1, "tare": 3, "bias": [1] * 6}, True),
        ({"sign": 1}, False),
        ({"axes": "base"}, False),
        ({"orientation": [1, 0, 0, 0]}, False),
    ],
)
def test_a_verified_wrench_stays_so_only_while_it_is_read_the_same_way(wrench, verified, tmp_path):
    heir = tmp_path / "heir.yaml"
    heir.write_text(json.dumps({"extends": profile(tmp_path, "franka"), "wrench": wrench}))
    assert load_robot(heir).wrench.verified == verified


@pytest.mark.parametrize(
    ("name", "file"),
    [("franka", "franka"), ("franka_fzi", "franka"), ("ur5e", "ur5e"), ("xarm7_ros2", "xarm7")],
)
def test_the_bring_up_agrees_with_its_profile(name, file):
    robot, nodes = load_robot(name), read_mapping(config_dir() / f"bringup/{file}_controllers.yaml")
    names, gains = robot.ros2, robot.compliance
    given = nodes.get("/**", nodes)[names.controller]["ros__parameters"]
    values = [
        given[a][b] for a, b in (n.split(".") for n in names.stiffness + names.angular_stiffness)
    ]
    assert values == [gains.stiffness] * 3 + [gains.angular_stiffness] * 3
    assert tuple(given["joints"]) == names.joint_names
    assert given.get("base_frame", given.get("robot_base_link")) == robot.base_frame
    if robot.controller == "impedance":
        task, most = given["task"], given["variable_max_stiffness"]
        dampings = [task[f"d_{kind}_{axis}"] for kind in ("pos", "rot") for axis in "xyz"]
        assert dampings == [gains.damping] * 3 + [gains.angular_damping] * 3
        assert list(task["error_clip"].values()) == pytest.approx(
            np.repeat(robot.max_tracking_error, 3)
        )
        assert gains.stiffness <= most["translational"] <= 5000  # CRISP's bounds
        assert gains.angular_stiffness <= most["rotational"] <= 100
    else:
        limits, speeds = robot.limits, np.diag(mobility(robot, given))
        dampings = np.repeat([gains.damping, gains.angular_damping], 3)
        assert 1 / speeds == pytest.approx(dampings, rel=0.15)
        assert limits.force * speeds[:3].min() >= limits.speed
        assert limits.torque * speeds[3:].min() >= limits.angular_speed


@pytest.mark.parametrize(
    ("name", "package", "cure"),
    [
        ("franka", "franka_msgs", "source its install/setup.bash"),
        ("xarm7_ros2", "control_msgs", "apt install"),
        ("franky", "franky", "pip install franky-control"),
    ],
)
def test_a_missing_vendor_package_is_named_with_its_cure(monkeypatch, name, package, cure):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(UserError, match=f"needs {package}: .*{cure}"):
        require_driver(load_robot(name))


@pytest.mark.parametrize(
    ("sections", "complaint"),
    [
        ({"ros2": {"pose": "a b"}}, "no ROS name"),
        ({"ros2": None}, "needs a `ros2` section"),
        ({"ros2": {"joint_names": ["a"]}}, "1 joints, and the arm fr3 has 7"),
        ({"wrench": {"sign": 2}}, "wrench.sign"),
        ({"gripper": {"open": 0}}, "open and closed are equal"),
        ({"limits": {"force": 70}}, "would set off a reflex"),
        ({"limits": {"speed": 250}}, "speed"),
        ({"franka": {"payload": 250}}, "franka.payload"),
        ({"settings": {"port": 1}}, "takes no `settings`"),
        ({"driver": "ros"}, "Did you mean ros2"),
        ({"driver": "tool"}, "no robot driver tool"),
    ],
)
def test_a_bad_profile_is_explained(tmp_path, sections, complaint):
    with pytest.raises(UserError, match=complaint):
        require_driver(load_robot(profile(tmp_path, "rehearsal", **sections)))


def test_a_robot_whose_topics_are_silent_is_unreachable(tmp_path):
    robot = load_robot(profile(tmp_path, "rehearsal", timeouts={"answer": 0.1}))
    silent = "/franka_robot_state_broadcaster/current_pose is silent: start its bring-up"
    with pytest.raises(UserError, match=silent), live_motion(robot, Session()):
        pass


@pytest.fixture
def control_unit(tmp_path):
    """A socket of ours on loopback, at the port of a Franka, and a profile that points there."""
    pytest.importorskip("franky")
    address = f"127.77.{os.getpid() // 250 % 250}.{os.getpid() % 250 + 1}"
    with socket.socket() as server:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        server.bind((address, 1337))
        franka = {"address": address, "realtime": False}
        yield server, load_robot(profile(tmp_path, "franky", franka=franka))


def test_franky_has_no_default_address(control_unit):
    with pytest.raises(UserError, match="has no address"):
        require_driver(load_robot("franky"))


def test_a_franka_that_does_not_listen_is_unreachable(control_unit):
    from copilot_nodes.robots.drivers.franky import FrankyRobot

    with pytest.raises(UserError, match=r"cannot reach the robot at 127\.77.*activate FCI"):
        FrankyRobot(control_unit[1])


def test_an_older_firmware_is_named_with_the_library_that_it_needs(control_unit):
    from copilot_nodes.robots.drivers.franky import FrankyRobot

    server, robot = control_unit

    def refuse():
        for _ in range(2):  # the look at the port, and then libfranka
            with server.accept()[0] as client:
                if request := client.recv(64):
                    command, number, _ = struct.unpack_from("<III", request)
                    client.sendall(struct.pack("<IIIBH", command, number, 15, 1, 9))
                    client.recv(64)

    server.listen()
    threading.Thread(target=refuse, daemon=True).start()
    with pytest.raises(UserError, match=r"speaks protocol 9 .* speaks 10: .*libfranka 0\.15"):
        FrankyRobot(robot)


def test_a_profile_of_an_earlier_first_run_loads_whole_and_asks_to_be_verified(tmp_path):
    (tmp_path / "cell.yaml").write_text(json.dumps({"extends": "franka", "limits": CELL}))
    (tmp_path / "lab.yaml").write_text(
        'version: 1\nextends: "cell.yaml"\nwrench:\n  sign: 1\n  axes: base\n'
        "  bias: [1.0, 0.0, 2.0, 0.0, 0.0, 0.0]\n"
    )
    lab = load_robot(tmp_path / "lab.yaml")
    assert (lab.wrench.sign, lab.wrench.axes, lab.wrench.bias[2]) == (1, "base", 2.0)
    assert "not verified" in lab.unready

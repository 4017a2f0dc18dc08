"""Columns whose unit or meaning the header leaves open, and the layouts of vendors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from copilot_core.errors import UserError
from copilot_data.csv_logs.log import Reading, read_log

TIMES = np.arange(101) / 25
WAVE = np.sin(np.pi * TIMES / 4)
PATH = np.stack([0.4 + 0.02 * TIMES, 0.05 * np.sin(TIMES), 0.3 + 0 * TIMES], axis=1)
ZERO = np.zeros((len(TIMES), 3))


@pytest.fixture
def read(tmp_path):
    def read(header, *columns, empty=None, **reading):
        rows = np.column_stack(
            [TIMES, *(np.broadcast_to(c, (101, np.shape(c)[-1])) for c in columns)]
        )
        cells = [[repr(value) for value in row] for row in rows.tolist()]
        if empty:
            cells[empty[0]][empty[1]] = ""
        separator = "," if "," in header else " "
        (tmp_path / "log.csv").write_text("\n".join([header, *map(separator.join, cells), ""]))
        return read_log(tmp_path / "log.csv", Reading(**reading)).streams

    return read


@pytest.mark.parametrize(
    "names", ["deltaX [m],deltaY [m],deltaZ [m]", "Δx,Δy,Δz", "dx,dy,dz", "x,y,z"]
)
def test_increments_are_refused_until_their_axes_are_given(read, names):
    log = (f"t,{names}", np.outer(WAVE, [0.004, 0, 0]))
    with pytest.raises(UserError, match="Give --increments base"):
        read(*log)
    assert_allclose(read(*log, increments="base")["robot/pose"].values[-1, 0], 0.255, atol=1e-3)
    assert_allclose(read(*log, increments="none")["robot/pose"].values[-1, 0], 0, atol=1e-9)
    for column in (0, 1):
        with pytest.raises(UserError, match="line 9 has an empty cell"):
            read(*log, empty=(7, column), increments="base")


@pytest.mark.parametrize("axes", ["base", "tool"])
def test_a_command_of_increments_starts_where_the_robot_does(read, axes):
    turns = Rotation.from_euler("xyz", np.outer(TIMES, [0.05, 0.04, 0.3]) + np.array([3, 0, 0]))
    last = turns[np.maximum(np.arange(101) - 1, 0)]
    moves = np.diff(PATH, axis=0, prepend=PATH[:1])
    steps = (
        (moves, turns * last.inv())
        if axes == "base"
        else (last.inv().apply(moves), last.inv() * turns)
    )
    header = "t,x,y,z,qx,qy,qz,qw," + ",".join(
        f"cmd_delta_{a}" for a in ["x", "y", "z", "roll", "pitch", "yaw"]
    )
    log = (header, PATH, turns.as_quat(), steps[0], steps[1].as_euler("xyz"))
    command = read(*log, increments=axes)["operator/pose"].values
    assert_allclose(command[:, :3], PATH, atol=1e-9)
    assert (Rotation.from_quat(command[:, 3:]) * turns.inv()).magnitude().max() < 1e-7


def test_scaled_actions_are_no_command(read):
    log = ("t,x,y,z,action_x,action_y,action_z", PATH, 200 * np.gradient(PATH, axis=0))
    with pytest.raises(UserError, match="only when they are added up"):
        read(*log)
    with pytest.raises(UserError, match="leave operator/pose out"):
        read(*log, increments="base")
    assert "operator/pose" in read(log[0], PATH, PATH + 0.003)


@pytest.mark.parametrize("torque", [60, 8])
def test_a_torque_that_needs_too_long_a_lever_needs_its_unit(read, torque):
    header, wrench = "t,x,y,z,fx,fy,fz,tx{0},ty{0},tz{0}", [0, 0, 5, 0, torque, 0]
    with pytest.raises(UserError, match="Give --torque Nmm"):
        read(header.format(""), PATH, wrench)
    for unit, reading, scale in [
        ("", {"torque": "nmm"}, 1e-3),
        (" N mm", {}, 1e-3),
        (" [N·mm]", {}, 1e-3),
        ("", {"torque": "nm"}, 1),
    ]:
        found = read(header.format(unit), PATH, wrench, **reading)["robot/wrench"]
        assert_allclose(found.values[0, 4], torque * scale)


@pytest.mark.parametrize("roll", [4.9 * WAVE, 1.5 * WAVE, 2 + 0 * WAVE, 0.3 * np.sin(20 * TIMES)])
def test_small_angles_in_degrees_need_their_unit(read, roll):
    log = ("t,x,y,z,roll,pitch,yaw", PATH, np.outer(roll, [1, 0, 0]))
    with pytest.raises(UserError, match="Give --angle deg"):
        read(*log)
    turned = Rotation.from_quat(read(*log, angle="deg")["robot/pose"].values[:, 3:])
    assert_allclose(turned.as_rotvec(degrees=True)[:, 0], roll, atol=1e-9)


@pytest.mark.parametrize("yaw", [0.4 * WAVE, (TIMES + np.pi) % (2 * np.pi) - np.pi])
def test_ordinary_radians_need_none(read, yaw):
    found = read("t,x,y,z,roll,pitch,yaw", PATH, np.outer(yaw, [0, 0, 1]))["robot/pose"]
    assert_allclose(Rotation.from_quat(found.values[:, 3:]).as_euler("xyz")[:, 2], yaw, atol=1e-9)


@pytest.mark.parametrize("reading", [{}, {"rotation": "rotvec"}])
def test_a_urs_rtde_log(read, reading):
    fields = {
        "target_q": [0.5] * 6,
        "target_moment": [9] * 6,
        "target_TCP_pose": np.hstack([PATH + 0.002, ZERO + 1.2]),
        "actual_TCP_pose": np.hstack([PATH, ZERO + 1.2]),
        "actual_TCP_speed": [0] * 6,
        "actual_TCP_force": [1, 2, 3, 0.1, 0.2, 0.3],
        "ft_raw_wrench": [7] * 6,
        "elbow_position": [0.1] * 3,
    }
    names = [f"{key}_{i}" for key, value in fields.items() for i in range(np.shape(value)[-1])]
    header = " ".join(["timestamp", *names, "actual_execution_time"])
    streams = read(header, *fields.values(), [0.4], **reading)
    assert_allclose(streams["robot/wrench"].values[0], fields["actual_TCP_force"])
    assert_allclose(streams["operator/pose"].values[:, :3], PATH + 0.002)
    assert_allclose(Rotation.from_quat(streams["robot/pose"].values[0, 3:]).as_rotvec(), 1.2)


@pytest.mark.parametrize("row", [0, 50, 100])
def test_a_row_without_a_time_is_left_out(read, row):
    pose = read("t,x,y,z", PATH, empty=(row, 0))["robot/pose"]
    assert_allclose(pose.values[:, :3], np.delete(PATH, row, axis=0))
    assert_allclose(np.diff(pose.stamps), 1e9 * np.diff(np.delete(TIMES, row)))

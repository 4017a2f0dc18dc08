import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from copilot_core.errors import UserError
from copilot_data.bags.bag import Bag
from copilot_data.bags.streams import read_contents
from copilot_data.csv_logs.log import Reading, read_log

from support.commands import refusal, report

TIMES = np.arange(40) / 20
POSITIONS = np.outer(TIMES, [0.01, -0.02, 0]) + np.array([1.4, 0.1, 0.2])
TURNS = Rotation.from_euler("xyz", np.outer(TIMES, [0.2, 0.1, -0.3]) + np.array([2.95, 0.1, 0.4]))
FORCES = np.outer(TIMES, [1, 2, -3])
QUATERNIONS = TURNS.as_quat(canonical=True)


def text(header, times=TIMES, positions=POSITIONS, turns=QUATERNIONS, forces=FORCES):
    rows = np.hstack([positions, turns, forces])
    cells = (
        [time if isinstance(time, str) else f"{time:.3f}", *(f"{v:.9f}" for v in row)]
        for time, row in zip(times, rows, strict=True)
    )
    return "".join(f"{line}\n" for line in (header, *map(",".join, cells)))


HEADER = "time,x,y,z,qx,qy,qz,qw,fx,fy,fz"
CLEAN = text(HEADER)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
W_FIRST = np.roll(QUATERNIONS, 1, axis=1)
EULER = "t,x,y,z,roll{0},pitch{0},yaw{0},fx,fy,fz"
DEGREES = TURNS.as_euler("xyz", degrees=True)
MILLIMETRES = "time;x [mm];y [mm];z [mm];qx;qy;qz;qw;fx;fy;fz\n" + re.sub(
    r";1(\d\d\d,)",
    r";1.\1",
    text("", positions=1000 * POSITIONS).replace(",", ";").replace(".", ","),
)
ROSTOPIC = "%time," + ",".join(
    f"field.{part}.{axis}"
    for part, axes in (("position", "xyz"), ("orientation", "xyzw"), ("force", "xyz"))
    for axis in axes
)
SAME = {
    "semicolons and decimal commas": GERMAN,
    "tabs in UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "spaces and decimal commas": "# " + GERMAN.replace(";", "   "),
    "quoted decimal commas": re.sub(r"[^;\n]+", r'"\g<0>"', GERMAN).replace(";", ","),
    "a byte-order mark and capitals": CLEAN.upper().encode("utf-8-sig"),
    "titles in Windows-1252": f"sep=;\nPrüfstand;;;\nOffset;0,1;0,2;0,3\n\n{GERMAN}".encode(
        "cp1252"
    ),
    "comments, blanks and a total": CLEAN.replace("\n0.5", "\n# slipped\n,,,\n0.5")
    + "Total,1,2,3\n",
    "a last line cut off": CLEAN + "2.0,1.4,0.",
    "millimetres with thousands": MILLIMETRES,
    "a row of units": text(
        f"{HEADER}\nms,cm,cm,cm,-,-,-,-,kN,kN,kN",
        1000 * TIMES,
        100 * POSITIONS,
        forces=FORCES / 1e3,
    ),
    "w first by name": text("t,px,py,pz,qw,qx,qy,qz,Force X,Force Y,Force Z", turns=W_FIRST),
    "degrees by name": text(EULER.format(" (°)"), turns=DEGREES),
    "degrees in Windows-1252": text(EULER.format(" [°]"), turns=DEGREES).encode("cp1252"),
    "a bare degree sign": text(EULER.format("°"), turns=DEGREES).encode("cp1252"),
    "one unit for three columns": text("t,x,y,z,roll,pitch,yaw_degrees,fx,fy,fz", turns=DEGREES),
    "radians of a tool that points down": text(EULER.format(""), turns=TURNS.as_euler("xyz")),
    "a title in Shift JIS": f"試験データ\n{CLEAN}".encode("cp932"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "UTF-32": CLEAN.encode("utf-32"),
    "zeros after a power cut": CLEAN.encode() + bytes(4096),
    "increments beside the pose": text(
        f"{HEADER},delta_x,delta_y,delta_z", forces=np.hstack([FORCES, 0 * FORCES])
    ),
    "rostopic's nanoseconds": text(
        ROSTOPIC,
        [str(1_700_000_000_000_000_001 + 50_000_000 * i) for i in range(40)],
    ),
    "dates": text(HEADER, [f"2025-03-14T10:00:{t:06.3f}" for t in TIMES]),
    "newest first": "\n".join([HEADER, *CLEAN.splitlines()[:0:-1], ""]),
}


def read(tmp_path, content, **reading):
    path = tmp_path / "log.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_log(path, Reading(**reading))


def assert_clean(streams):
    pose = streams["robot/pose"]
    assert (pose.stamps - pose.stamps[0]).tolist() == list(range(0, 2 * 10**9, 50_000_000))
    assert_allclose(pose.values[:, :3], POSITIONS, atol=1e-8)
    assert (Rotation.from_quat(pose.values[:, 3:]) * TURNS.inv()).magnitude().max() < 1e-7
    assert_allclose(streams["robot/wrench"].values[:, :3], FORCES, atol=1e-5)


@pytest.mark.parametrize("name", SAME)
def test_a_log_reads_the_same_however_it_was_saved(tmp_path, name):
    assert_clean(read(tmp_path, SAME[name]).streams)


UNNAMED = "t,x,y,z,quat0,quat1,quat2,quat3,fx,fy,fz"
CURED = {
    "--length mm": (text(HEADER, positions=1000 * POSITIONS), {"length": "mm"}),
    "look like degrees": (text(EULER.format(""), turns=DEGREES), {"angle": "deg"}),
    "their names do not give": (text(UNNAMED, turns=W_FIRST), {"rotation": "wxyz"}),
    "as is done with w. Give --rotation wxyz": (text(HEADER, turns=W_FIRST), {"rotation": "wxyz"}),
    "--rotation rotvec": (
        text("t,x,y,z,rx,ry,rz,fx,fy,fz", turns=TURNS.as_rotvec()),
        {"rotation": "rotvec"},
    ),
    "hardly seconds": (text(HEADER, 1000 * TIMES), {"time": "ms"}),
    "is zero in most rows": (text(HEADER, 0 * TIMES), {"rate": 20}),
    "spreadsheet has rounded": (text(HEADER, ["1.7E+09"] * 40), {"rate": 20}),
    "line 23: the time jumps back by 60 s": (
        text(HEADER, 100 + TIMES - 60 * (TIMES > 1)),
        {"rate": 20},
    ),
    "line 23: the time jumps forward": (text(HEADER, TIMES + 1.7e9 * (TIMES > 1)), {"rate": 20}),
    "line 22: the time is zero": (text(HEADER, (1.7e9 + TIMES) * (TIMES != 1)), {"rate": 20}),
    "no header": (
        text(""),
        {
            "rotation": "xyzw",
            "columns": {
                "time": ["1"],
                "robot/pose": [*"2345678"],
                "robot/wrench": ["9", "10", "11"],
            },
        },
    ),
}


@pytest.mark.parametrize("words", CURED)
def test_a_log_that_would_be_misread_is_refused_and_the_cure_works(tmp_path, words):
    content, cure = CURED[words]
    with pytest.raises(UserError, match=re.escape(words)):
        read(tmp_path, content)
    assert_clean(read(tmp_path, content, **cure).streams)


@pytest.mark.parametrize(
    ("content", "reading", "words"),
    [
        (CLEAN.replace(".", ","), {}, "decimal commas need semicolons"),
        (GERMAN.replace("1,401000000", "1.4010"), {}, "mixes decimal marks"),
        ("t;x;y;z\n" + "".join(f"{t};1,400;1,100;2,000\n" for t in range(5)), {}, "--decimal"),
        (CLEAN.replace("1.401000000", "#DIV/0!"), {}, "line 4: '#DIV/0!' in column x"),
        (CLEAN.replace("\n0.100,", "\n#DIV/0!,"), {}, "line 4: '#DIV/0!' in column time"),
        (CLEAN.replace("fx", "x"), {}, "too few or too many"),
        (CLEAN.replace(",x,", ",x [furlong],"), {}, "Give --length"),
        (CLEAN, {"rotation": "wxyz"}, "Give --rotation xyzw"),
        (CLEAN, {"columns": {"robot/pose": ["X", "y", "zz"]}}, "Did you mean z?"),
        (
            text(EULER.format(" [°]")[:-9], forces=FORCES[:, :0], turns=DEGREES).encode(
                "mac_roman"
            ),
            {},
            "was read as",
        ),
        (CLEAN.encode("utf-16")[:-1], {}, "not valid UTF-16"),
        (CLEAN, {"time": "ns"}, "too little to be in ns"),
        (re.sub(r"\n\d\.\d50", "\n", CLEAN), {}, "19 of 39 rows have no time"),
        (HEADER, {}, "no rows of numbers"),
        (b"PK\x03\x04", {}, "save its sheet as CSV"),
    ],
    ids=lambda value: "" if len(value) > 40 else None,
)
def test_what_cannot_be_read_is_named(tmp_path, content, reading, words):
    with pytest.raises(UserError, match=re.escape(words)):
        read(tmp_path, content, **reading)


def test_what_is_left_out_or_doubtful_is_said(tmp_path):
    content = text(f"{HEADER},remark", TIMES + 30 * (TIMES > 1)).replace("1.401000000", "NaN")
    notes = " ".join(read(tmp_path, content).notes)
    for words in ("not imported: remark", "forward by 30.1 s at line 23", "1 row(s) have no valid"):
        assert words in notes


def test_the_command_the_robot_and_the_gripper_of_a_log_become_an_episode(tmp_path):
    rows = (f"{t},{t / 50},0,0,{t / 100},0,0,{int(t < 1)},TRUE\n" for t in TIMES)
    (tmp_path / "a.csv").write_text(
        "t,cmd_x,cmd_y,cmd_z,x,y,z,cmd_gripper,deadman\n" + "".join(rows)
    )
    report("import-csv", tmp_path, "--out", tmp_path / "bags", "--set", "outcome=success")
    (episode,) = report("inspect", tmp_path / "bags", "--outcome", "success")["episodes"]
    assert [*episode["topics"]] == [
        "/operator/engaged",
        "/operator/gripper",
        "/operator/pose",
        "/robot/pose",
    ]
    assert (episode["steps"], episode["flags"]) == (30, [])


def test_one_bad_log_stops_the_whole_import(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN)
    (tmp_path / "b.csv").write_text(HEADER)
    assert "b.csv" in refusal("import-csv", tmp_path, "--out", tmp_path / "bags")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv"]


def test_a_persons_logs_give_what_the_bags_made_of_them_hold(shared_data, tmp_path):
    person, columns = shared_data / "peg-on-hole", tmp_path / "columns.yaml"
    words = ("import-csv", person / "logs", "--out")
    assert "--rotation wxyz" in refusal(*words, tmp_path / "a")
    report(*words, tmp_path / "a", "--rotation", "wxyz")
    columns.write_text("Time: timestamp\nrobot/pose: [2, 3, 4, 5, 6, 7, 8]\n")
    report(*words, tmp_path / "b", "--rotation", "wxyz", "--columns", columns)
    for trial in ("a_5", "b_5"):
        ours, named = (
            read_contents(Bag(tmp_path / f / f"data_demo_{trial}")).streams for f in "ab"
        )
        theirs = read_contents(Bag(person / "bags" / f"trial_{trial}")).streams
        assert_allclose(ours["/robot/wrench"].values, theirs["/load_cell/wrench"].values)
        assert_allclose(ours["/robot/pose"].values, named["/robot/pose"].values)
        # Those poses are in other frames, which leaves the angle from the first one as it is.
        turns = (
            Rotation.from_quat(s.values[:, 3:]) for s in (ours["/robot/pose"], theirs["/tool/pose"])
        )
        assert_allclose(*((turn * turn[0].inv()).magnitude()[:90] for turn in turns), atol=1e-6)

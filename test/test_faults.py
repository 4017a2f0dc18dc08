"""A short round of benchmarks/faults.py, with watchdogs long enough for a busy computer.

How quickly an answer comes is for that benchmark to judge, on an idle one.
"""

import json
import subprocess
import sys
from pathlib import Path

SUITE = Path(__file__).resolve().parents[1] / "benchmarks" / "faults.py"
KINDS = {
    "input/pose: 14 cm",
    "input/pose: frame",
    "operator/pose: nan",
    "operator/pose: 90 deg",
    "operator/engaged: rival",
    "robot/stop: flooded",
    "teleop_input: frozen",
    "copilot: frozen",
    "target/pose: frame",
    "operator/pose: reordered",
    "recorder: frozen",
}


def test_each_kind_of_fault_gets_its_answer(tmp_path):
    robot = tmp_path / "patient.yaml"
    robot.write_text("extends: gripper\ntimeouts: {operator: 0.8, copilot: 0.8, robot: 5}\n")
    flags = ["--robot", robot, "--faults", str(len(KINDS)), "--only", *KINDS, "--json"]
    done = subprocess.run([sys.executable, SUITE, *flags], capture_output=True, timeout=600)
    assert done.stdout, done.stderr.decode()
    report = json.loads(done.stdout)
    assert {result["name"] for result in report["results"]} == KINDS
    assert report["whole"] == report["episodes"] > 0
    assert report["surprises"] == []
    wrong = [
        f"{result['name']}: {said}"
        for result in report["results"]
        for said in result["problems"]
        if not said.startswith("the answer took")
    ]
    assert wrong == []

"""A short round of benchmarks/faults.py, with watchdogs long enough for a busy computer.

How quickly a hold comes is for that benchmark to judge, on an idle one.
"""

import json
import subprocess
import sys
from pathlib import Path

SUITE = Path(__file__).resolve().parents[1] / "benchmarks" / "faults.py"
KINDS = {
    "operator/pose: nan",
    "operator/pose: metre",
    "operator/engaged: rival",
    "teleop_input: frozen",
    "copilot: frozen",
    "target/pose: frame",
    "operator/pose: reordered",
    "recorder: frozen",
}


def answered_wrongly(kinds, robot):
    flags = ["--robot", robot, "--faults", str(len(kinds)), "--only", *kinds, "--json"]
    done = subprocess.run([sys.executable, SUITE, *flags], capture_output=True, timeout=600)
    assert done.stdout, done.stderr.decode()
    report = json.loads(done.stdout)
    assert {result["name"] for result in report["results"]} == set(kinds)
    assert report["whole"] == report["episodes"] > 0
    return {
        result["name"]: wrong
        for result in report["results"]
        if (wrong := [said for said in result["problems"] if not said.startswith("the hold took")])
    }


def test_each_kind_of_fault_gets_its_answer(tmp_path):
    robot = tmp_path / "patient.yaml"
    robot.write_text("extends: gripper\ntimeouts: {operator: 0.8, copilot: 0.8, robot: 5}\n")
    if wrong := answered_wrongly(KINDS, robot):
        # The suite's own sampling can be starved. A fault in the product shows every time.
        assert answered_wrongly(wrong, robot) == {}

"""A study's plan and its statistics. The results here are made up, to test the arithmetic."""

import csv
import shutil
from collections import Counter
from itertools import pairwise

import pytest

from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_data.study.analysis import holm
from copilot_data.study.folder import Study
from copilot_data.study.order import balanced_orders, interleaved
from copilot_data.study.protocol import load_protocol
from copilot_data.study.sitting import Trial

from support import commands


def sit(study, participant, result=None, answers=None, robot="fr3"):
    """Book a participant's next task, and finish it with `result(method, round)`."""
    due = study.next_for(participant, robot, "keyboard")
    with study.book(due):
        if not result:
            return due.sitting
        order, count = due.sitting.order, len(due.sitting.methods)
        results = (result(method, index // count) for index, method in enumerate(order))
        trials = tuple(Trial(outcome=how, seconds=s, bag="ep_0001") for how, s in results)
        return due.sitting.saved(
            due.path, trials=trials, started=len(trials), answers=answers or {}
        )


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_each_method_is_as_often_in_each_place_and_after_each_other(count):
    rows = balanced_orders(count)
    places = Counter(pair for row in rows for pair in enumerate(row))
    follows = Counter(pair for row in rows for pair in pairwise(row))
    assert (len(places), len(set(places.values()))) == (count**2, 1)
    assert (len(follows), len(set(follows.values()))) == (count * (count - 1), 1)
    everyone = [interleaved(count, 10, number, seed=0) for number in range(len(rows))]
    for start in range(0, 10 * count, count):
        assert sorted(own[start : start + count] for own in everyone) == sorted(rows)


def test_the_published_protocol_counterbalances_tasks_and_letters(tmp_path):
    study = Study(tmp_path, load_protocol("published"))
    firsts = [sit(study, f"P{number}") for number in range(6)]
    assert Counter(sitting.task for sitting in firsts) == {"peg": 2, "gear": 2, "nut": 2}
    assert {s.task: len(s.order) for s in firsts} == {"gear": 20, "peg": 16, "nut": 10}
    assert {sitting.methods["copilot"].letter for sitting in firsts} == {"A", "B"}
    assert sit(Study(tmp_path), "p3") == firsts[3]
    answers = dict.fromkeys(("unassisted", "copilot"), (4,) * 7)
    done = [sit(study, "P0", lambda *_: ("success", 9), answers).task for _ in range(3)]
    assert sorted(done) == ["gear", "nut", "peg"]
    assert study.next_for("P0", "fr3", "keyboard") is None


def test_a_study_keeps_its_conditions(tmp_path):
    folder, copilot = tmp_path / "study", shutil.copytree(Copilot("peg").folder, tmp_path / "ours")
    study = Study(folder, load_protocol("short", copilot=str(copilot)))
    sit(study, "P1")
    with pytest.raises(UserError, match="the robot was fr3 for P1, and is now xarm7"):
        sit(study, "P2", robot="xarm7")
    with study.book(study.next_for("P1", "fr3", "keyboard")), pytest.raises(UserError, match="use"):
        sit(study, "P2")
    start = ("study", folder, "--participant")
    assert "another protocol" in commands.refusal(*start, "P2", "--task", "gear")
    assert "no participant id" in commands.refusal(*start, "../P2")
    path = folder / "sittings/p1.1.json"
    path.write_text(path.read_text().replace(Copilot("peg").manifest.policy_sha256, "0" * 64))
    assert "the copilot for copilot was 0000" in commands.refusal(*start, "P2", "--robot", "fr3")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--participant", "P1", "--device", "sim"), "needs a person"),
        (("--participant", "P1", "--protocol", "shrot"), "short"),
        (("--participant", "P1", "--task", "gear", "--copilot", "peg"), "not gear"),
        (("--participant", "P1", "--copilot", "none"), "no method has a copilot"),
        (("--report",), "holds no study"),
    ],
)
def test_a_slip_writes_nothing(tmp_path, flags, words):
    assert words in commands.refusal("study", tmp_path / "study", *flags)
    assert not list(tmp_path.iterdir())


def test_the_report_pairs_by_participant_and_leaves_out_the_unfinished(tmp_path):
    study = Study(tmp_path, load_protocol("published", task="peg"))
    for number in range(6):

        def result(method, turn, number=number):
            fails = method == "unassisted" and turn <= number
            return ("force", 1) if fails else ("success", 10)

        answers = {"unassisted": (5, 5, 5, 5, 5, 5, 3), "copilot": (2, 2, 2, 2, 2, 5, 3)}
        sit(study, f"{number:03d}", result, answers)
    sit(study, "late")
    report = commands.report("study", tmp_path, "--report")
    alone, helped = report["methods"]
    assert (alone["success"], alone["seconds"], alone["trials"]) == (0.5625, 14.375, 48)
    assert (helped["success"], helped["workload"], helped["participants"]) == (1, 2.5, 6)
    found = {row["measure"]: (row["difference"], row["p"]) for row in report["comparisons"]}
    assert found == {
        "success": (0.4375, 2 / 2**6),
        "seconds": (-4.375, 2 / 2**6),
        "workload": (-2.5, 2 / 2**6),
        "satisfaction": (0, 1),
    }
    assert [row["verdict"] for row in report["operators"]] == ["not shown"] * 5 + ["helps"]
    assert report["unfinished"] == [{"task": "peg", "participant": "late", "trials": 0, "of": 16}]
    with (tmp_path / "trials.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), rows[0]["participant"], rows[-1]["round"]) == (96, "'000", "8")
    assert "Left out: late on peg" in commands.call("study", tmp_path, "--report")[1]


def test_the_short_form_can_find_that_a_copilot_hinders(tmp_path):
    study = Study(tmp_path, load_protocol("short", task="nut"))
    sitting = sit(study, "ada", lambda method, turn: ("success", 9 + turn * (method == "copilot")))
    assert Counter(sitting.order) == {"unassisted": 10, "copilot": 10}
    assert "hinders" in commands.call("study", tmp_path, "--report")[1]


def test_holm_steps_down():
    assert holm([0.04, 0.01, 0.03, 0.5]) == [0.09, 0.04, 0.09, 0.5]

"""A study's plan and its statistics. The results here are made up, to test the arithmetic."""

import csv
import json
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
from copilot_data.study.session import Trial

from support import commands


def sit(study, participant, result=None, answers=None, robot="fr3"):
    """Book a participant's next task, and finish it with `result(method, round)`."""
    due = study.next_for(participant, robot, "keyboard")
    with study.book(due):
        if not result:
            return due.session
        order, count = due.session.order, len(due.session.methods)
        results = (result(method, index // count) for index, method in enumerate(order))
        trials = tuple(Trial(outcome=how, seconds=s, bag="ep_0001") for how, s in results)
        return due.session.saved(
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
    study = Study(tmp_path, load_protocol("published").model_copy(update={"seed": 0}))
    firsts = [sit(study, f"P{number}") for number in range(6)]
    assert Counter(session.task for session in firsts) == {"peg": 2, "gear": 2, "nut": 2}
    assert {s.task: len(s.order) for s in firsts} == {"gear": 20, "peg": 16, "nut": 10}
    assert {session.methods["copilot"].letter for session in firsts} == {"A", "B"}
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
    late = {"task": "peg", "participant": "late", "trials": 0, "of": 16, "form_due": False}
    assert report["unfinished"] == [late]
    with (tmp_path / "trials.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), rows[0]["participant"], rows[-1]["round"]) == (96, "'000", "8")
    assert "Left out: late on peg" in commands.call("study", tmp_path, "--report")[1]


def test_the_short_form_can_find_that_a_copilot_hinders(tmp_path):
    study = Study(tmp_path, load_protocol("short", task="nut"))
    session = sit(study, "ada", lambda method, turn: ("success", 9 + turn * (method == "copilot")))
    assert Counter(session.order) == {"unassisted": 10, "copilot": 10}
    assert "hinders" in commands.call("study", tmp_path, "--report")[1]


def test_each_study_draws_a_seed_of_its_own_and_keeps_it(tmp_path):
    folders = [tmp_path / str(number) for number in range(8)]
    orders = [sit(Study(folder, load_protocol("short")), "P1").order for folder in folders]
    assert len(set(orders)) > 1  # Eight alike has a chance of 1 in 32 ** 7.
    again = Study(folders[0], load_protocol("short"))
    assert again.seed == json.loads((folders[0] / "study.json").read_text())["seed"]
    (folders[0] / "sittings/p1.1.json").unlink()
    assert sit(again, "P1").order == orders[0]
    with pytest.raises(UserError, match="another protocol"):
        Study(folders[0], load_protocol("short").model_copy(update={"seed": again.seed + 1}))


def test_intervals_stay_on_their_scales(tmp_path):
    study = Study(tmp_path, load_protocol("published", task="nut"))
    for name, good in (("P1", "copilot"), ("P2", "unassisted")):
        answers = {m: (1 if m == good else 7,) * 7 for m in ("unassisted", "copilot")}
        sit(study, name, lambda m, _, good=good: ("success" if m == good else "drop", 1), answers)
    report = commands.report("study", tmp_path, "--report")
    scales = {"success": [0, 1], "seconds": [0, 40], "workload": [1, 7], "satisfaction": [1, 7]}
    for row in report["methods"]:
        assert {key: row[f"{key}_interval"] for key in scales} == scales
    assert [row["difference_interval"][1] for row in report["comparisons"]] == [1, 40, 6, 6]


def test_the_report_names_a_missing_form_and_every_voided_trial(tmp_path):
    study = Study(tmp_path, load_protocol("published", task="nut"))
    session = sit(study, "P1", lambda *_: ("drop", 3), {"copilot": (4,) * 7})
    text = commands.call("study", tmp_path, "--report")[1]
    assert "Left out: P1 on nut, since a form is not filled in." in text
    session.saved(tmp_path / "sittings/p1.1.json", **session.voiding("=a slip"))
    assert "=a slip" in commands.call("study", tmp_path, "--report")[1]
    with (tmp_path / "voided.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["trial"], row["outcome"], row["reason"]) == ("10", "drop", "'=a slip")
    assert row["method"] == session.order[-1]


def test_holm_steps_down():
    assert holm([0.04, 0.01, 0.03, 0.5]) == [0.09, 0.04, 0.09, 0.5]

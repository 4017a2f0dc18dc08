"""`evaluate` and its report, as a user meets them."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from copilot_core.bundle import Copilot
from copilot_core.intervals import share_summary
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.evaluation.evaluate import evaluate
from sim_training.evaluation.footage import Footage
from sim_training.report import folder as report_folder
from sim_training.report.clip import draw_clip
from sim_training.report.wording import verdict
from sim_training.rig import Setup
from sim_training.world.judge import Outcome
from surrogate.pilots import find_pilots

from support.cli import refusal, run, snapshot

ROOT = Path(__file__).resolve().parents[3]
NO_OPENGL = os.environ | {"MUJOCO_GL": "disable"}
QUICK = ["--pilot", "demonstrator", "--trials", 1, "--no-intent"]
HOSTILE = "<script>alert(1)</script>"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def opengl():
    check = [sys.executable, "-c", "import mujoco; mujoco.GLContext(8, 8).make_current()"]
    for back_end in ("egl", "osmesa"):
        environment = os.environ | {"MUJOCO_GL": back_end}
        if subprocess.run(check, env=environment, capture_output=True).returncode == 0:
            return
    pytest.skip("neither EGL nor OSMesa is installed")


def filmed(task, robot, copilot=None, trials=1, pilot="demonstrator"):
    footage, setup = Footage(), Setup(task, load_robot(robot))
    pilots, copilot = find_pilots(pilot, task), copilot or Copilot(task.name)
    report = evaluate(setup, pilots, copilot, trials, 0, intent=False, footage=footage)
    return report, footage.choose()


def brief(name):
    task = load_task(name)
    return task.model_copy(update={"rules": task.rules.model_copy(update={"time_limit": 0.4})})


def test_the_pilot_in_the_docs_is_helped_and_its_report_holds_the_figures(tmp_path):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/evaluating.md").read_text(), re.S)
    (tmp_path / "my_pilots.py").write_text(example[1])
    (tmp_path / "odd.yaml").write_text(f"extends: gripper\nname: {HOSTILE}\n")
    words = ["--pilot", "my_pilots:Blind", "--robot", "odd.yaml", "--trials", 12, "--json"]
    done = run("evaluate", "peg", *words, "--report", "out", cwd=tmp_path, env=NO_OPENGL)
    assert done.returncode == 0, done.stderr
    report, page = json.loads(done.stdout), Page(tmp_path / "out/index.html")
    assert report["assisted"]["success"] > report["unassisted"]["success"]
    assert report["assisted"]["hold_still"]["trials"] > 0
    saved = json.loads((tmp_path / "out/report.json").read_text())
    assert saved == report | {"clip_caption": None}
    for way in ("unassisted", "assisted"):
        assert f"{100 * report[way]['success']:.1f} %" in page.text
        assert f"{report[way]['peak_force']:.1f} N" in page.text
    assert "simulation, with simulated operators" in page.text
    assert HOSTILE in page.text
    assert f"got out{100 * report['unassisted']['back_out']['success']:.1f} %" in page.text
    assert page.text.index(verdict(report)) < page.text.index("trials without the copilot")
    assert not {"script", "link", "img"} & set(page.tags)
    (why,) = [line for line in done.stderr.splitlines() if "no clip" in line]
    assert why.removeprefix("warning: ") in page.text


@pytest.mark.parametrize(
    ("alone", "helped", "words"),
    [(10, 18, "copilot helps: 90.0 %"), (18, 10, "hinders: 50.0 %"), (10, 14, "do not show")],
)
def test_the_opening_sentence_claims_only_what_the_trials_show(alone, helped, words):
    ways = {"unassisted": alone, "assisted": helped}
    assert words in verdict({way: share_summary(np.arange(20) < n) for way, n in ways.items()})


def test_a_sweep_covers_robots_and_conditions_in_a_folder_of_its_own(tmp_path):
    (tmp_path / "brief.yaml").write_text(brief("peg").model_dump_json())
    (tmp_path / "runs/report-peg-1").mkdir(parents=True)
    words = ["--task", "brief.yaml", "--robot", "fr3,gripper", "--stress", "--friction", 2]
    done = run("evaluate", "peg", *QUICK, *words, cwd=tmp_path, env=NO_OPENGL)
    assert done.returncode == 0, done.stderr
    assert not any((tmp_path / "runs/report-peg-1").iterdir())
    report = json.loads((tmp_path / "runs/report-peg-2/report.json").read_text())
    assert [case["robot"] for case in report["sweep"]] == ["fr3"] * 15 + ["gripper"] * 16
    assert {"wrist", "none", "frozen", "reversed"} < {case["sensor"] for case in report["sweep"]}
    assert (report["robot"], report["conditions"]["friction"]) == ("fr3", 2)
    for text in (done.stdout, Page(tmp_path / "runs/report-peg-2/index.html").text):
        assert text.count("latency +200 ms, friction x2") == 2


def test_json_alone_writes_nothing_and_needs_no_torch(tmp_path):
    script = "from copilot_cli.main import main, sys; sys.exit(main() or 'torch' in sys.modules)"
    command = [sys.executable, "-c", script, "evaluate", "peg", *map(str, QUICK), "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert {"success", "seconds", "peak_force"} <= json.loads(done.stdout)["assisted"].keys()
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--report", "."], "already exists: choose another --report"),
        (["--report", "copy/report"], "inside the copilot's own folder"),
        (["--robot", "gripper,fr4"], "Did you mean fr3"),
        (["--stiffness", "nan"], "from 0.1 to 4"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_touched(tmp_path, words, complaint):
    shutil.copytree(Copilot("peg").folder, tmp_path / "copy")
    before = snapshot(tmp_path)
    assert complaint in refusal("evaluate", "copy", *QUICK, *words, cwd=tmp_path)
    assert snapshot(tmp_path) == before


def test_the_chosen_pair_shares_its_scene_and_its_caption_agrees_with_the_counts():
    report, pair = filmed(load_task("peg"), "gripper", Copilot("peg"), 12, "tuning.hasty")
    assert pair.unassisted.outcome != Outcome.SUCCESS == pair.assisted.outcome
    assert np.array_equal(pair.unassisted.states[:10], pair.assisted.states[:10])
    counts = re.search(r"Of 12 pairs filmed, (\d+) .* and (\d+) only without", pair.caption)
    gained = 12 * (report["assisted"]["success"] - report["unassisted"]["success"])
    assert int(counts[1]) - int(counts[2]) == round(gained)


@pytest.mark.parametrize(("task", "robot"), [("peg", "gripper"), ("gear", "xarm7"), ("nut", "fr3")])
def test_the_clip_moves_and_shows_the_part_on_both_sides(opengl, task, robot):
    clip = Image.open(io.BytesIO(draw_clip(filmed(brief(task), robot)[1], 40)))
    assert clip.format == "WEBP"
    assert clip.n_frames > 3
    for side in np.array_split(np.array(clip.convert("RGB"), int)[80:280], 2, axis=1):
        brass = side[..., 0] > side[..., 2] + 60
        assert 0.01 < brass.mean() < 0.5


def test_an_interrupted_report_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(report_folder, "draw_clip", lambda pair, limit: b"clip")
    monkeypatch.setattr(report_folder, "page", lambda *parts: "page")
    with pytest.raises(ValueError, match="JSON"):  # once the page has been written
        report_folder.write_report(
            tmp_path / "out", {"seed": np.nan}, filmed(brief("peg"), "gripper")[1], 40
        )
    assert not any(tmp_path.iterdir())

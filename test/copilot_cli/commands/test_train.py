import pytest

from copilot_core.bundle import Copilot
from copilot_core.files.paths import find_preset

from support import cli
from support.bags import demonstrate


def test_train_says_what_it_assumed_and_how_the_surrogate_compares(tmp_path):
    lacking = ("scene/fixed_pose", "scene/held_pose", "robot/wrench")
    bags = demonstrate(tmp_path / "bags", 5, without=lacking, labelled=False)
    before = cli.snapshot(bags)
    done = cli.run("train", bags, "--out", tmp_path / "copilot", "--steps", 1)
    assert done.returncode == 0, done.stderr
    assert "assumed: there is no scene/fixed_pose" in done.stderr
    assert "assumed: with no outcomes" in done.stderr
    assert "warning: the budget ran out before any learning" in done.stderr
    assert "surrogate, unassisted" in done.stdout
    assert len(Copilot(tmp_path / "copilot").manifest.source_bags) == 5
    assert (tmp_path / "copilot" / "learning_curve.png").read_bytes().startswith(b"\x89PNG")
    assert cli.snapshot(bags) == before


def test_train_names_what_a_persons_bags_lack(shared_data, tmp_path):
    person = shared_data / "peg-on-hole"
    words = ("--map", person / "topics.yaml", "--out", tmp_path / "copilot")
    assert "no gripper topic" in cli.refusal("train", person / "bags", *words)
    assert not any(tmp_path.iterdir())


def test_train_refuses_bags_of_another_task(tmp_path):
    bags = demonstrate(tmp_path / "bags", 4)
    said = cli.refusal("train", bags, "--task", "nut", "--out", tmp_path / "copilot")
    assert "the task peg" in said


@pytest.mark.parametrize("command", [("train", "bags"), ("demo",)])
def test_an_output_that_exists_is_left_alone(tmp_path, command):
    (tmp_path / "notes.txt").write_text("mine")
    assert "already exists" in cli.refusal(*command, "--out", tmp_path)
    assert cli.snapshot(tmp_path) == {tmp_path / "notes.txt": b"mine"}


def test_a_small_demo_goes_through_every_stage(tmp_path):
    # With a true fit, all of so few demonstrations may fail, and nothing can be trained from that.
    loose = find_preset("tasks", "task", "peg").read_text().replace("0.0081", "0.016")
    (tmp_path / "loose.yaml").write_text(loose)
    sizes = ("--episodes", 3, "--minutes", 0.1, "--trials", 4, "--live", 1)
    sizes += ("--task", tmp_path / "loose.yaml")
    report = cli.report("demo", "--out", tmp_path / "demo", *sizes)
    assert (report["demonstrations"]["trials"], report["live"]["trials"]) == (3, 1)
    assert report["assisted"]["trials"] == report["unassisted"]["trials"] == 4
    (episode,) = cli.report("inspect", tmp_path / "demo" / "assisted")["episodes"]
    assert episode["labels"]["copilot_sha256"] == report["policy_sha256"]
    assert (tmp_path / "demo" / "report" / "index.html").is_file()
    assert (tmp_path / "demo" / "first_sight.webp").read_bytes()[8:12] == b"WEBP"

"""A tiny version of each experiment, and what it leaves behind."""

import json
import shutil
import signal
import subprocess

import numpy as np
import pytest

from copilot_core.assistant import Assistant
from copilot_core.baselines.always_on import METRES
from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_core.inbox import Sample
from copilot_core.robot import load_robot
from copilot_data.bags.bag import Bag, find_bags
from copilot_nodes.session.supervisor import Graph
from sim_training.evaluation.replay import replay_residuals
from sim_training.experiments.table1 import COPILOTS, verdict

from support import cli, commands
from support.clock import Clock
from support.contact import PRESSING
from support.graph import Probe, children_of, patient_robot, process_state, quiet, until
from support.opengl import need_opengl

BASELINES = ("gd_expert", "gd_bc", "residual_bc", "fixture", "published", "no_intent")

pytestmark = pytest.mark.slow  # Even the smallest experiment trains a dozen networks.


def words(out, name="all"):
    return ["experiment", name, "--size", "tiny", "--out", str(out), "--cores", "1"]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """Its first run is killed, so all that follows is of one that carried on."""
    need_opengl()
    folder = tmp_path_factory.mktemp("experiment") / "tiny"
    with subprocess.Popen([*cli.COMMAND, *words(folder)], stderr=subprocess.DEVNULL) as first:
        until((folder / "peg/surrogate").exists, "some stages are done")
        workers = children_of(first.pid)
        first.send_signal(signal.SIGKILL)
    until(lambda: not any(map(process_state, workers)), "its workers have gone too")
    kept = cli.snapshot(folder / "peg/demonstrations")
    done = subprocess.run([*cli.COMMAND, *words(folder)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not done.stderr.startswith("0 of")
    assert cli.snapshot(folder / "peg/demonstrations") == kept
    assert not list(folder.rglob(".*.tmp"))
    return folder


def figures(out, name):
    return json.loads((out / f"{name}.json").read_text())["figures"]["peg"]


def test_table_one_has_every_copilot_and_the_published_figures_beside(out):
    cells = figures(out, "table1")
    assert set(cells) == {f"{helper}.{who}" for helper in COPILOTS for who in ("noisy", "knn")}
    assert all(cell["success"] <= cell["progression"] <= 1 for cell in cells.values())
    (ours,) = [row for row in (out / "table1.md").read_text().splitlines() if "(.99)" in row]
    assert ours.startswith("| ours ")


def test_the_ablation_takes_away_what_it_names(out):
    assert len(figures(out, "ablation")) == 5
    made = {
        name: Copilot(out / "peg/copilots" / name)
        for name in figures(out, "ablation")
        if name != "none"
    }
    assert [name for name, each in made.items() if not each.spec.uses_force] == ["no_force"]
    assert [name for name, each in made.items() if not each.uses_engagement_rules] == ["no_intent"]


def test_table_two_matches_attempts_and_successes(out):
    cells, wins = figures(out, "table2"), {}
    for way in ("unassisted", "assisted"):
        bags = [Bag(path) for path in find_bags(out / "peg/attempts" / way)]
        assert [bag.assisted for bag in bags] == [way == "assisted"] * 4
        wins[way] = sum(bag.labels["outcome"] == "success" for bag in bags)
    for senses in ("state", "images"):
        assert cells[f"{senses}.unassisted"]["episodes"] == wins["unassisted"]
        assert cells[f"{senses}.same_attempts"]["episodes"] == wins["assisted"]
        assert cells[f"{senses}.same_successes"]["episodes"] == min(wins.values())


def test_a_finished_experiment_is_printed_again_and_keeps_to_its_seed(out):
    status, printed, said = commands.call(*words(out, "table2"))
    assert (status, printed.strip()) == (0, (out / "table2.md").read_text().strip())
    assert len(said.splitlines()) == 1
    assert "another size or seed" in commands.refusal(*words(out), "--seed", 1)
    assert "already exists" in commands.refusal(*words(out / "peg"))


def test_the_verdict_names_only_a_rival_that_is_clearly_ahead():
    cells = {f"{helper}.bc": {"success_interval": (0.4, 0.6)} for helper in COPILOTS}
    cells["gd_bc.bc"] = {"success_interval": (0.59, 0.8)}
    assert "best or tied" in verdict(cells, ["bc"], "success")
    cells["fixture.bc"] = {"success_interval": (0.61, 0.8)}
    assert verdict(cells, ["bc"], "success").endswith("BC pilot, by virtual fixture.")


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_corrects_within_bounds_and_lets_go_of_stale_poses(out, name):
    clock, copilot = Clock(), Copilot(out / "peg/copilots" / name)
    assistant = Assistant(copilot, load_robot("gripper"), clock, 1.0)
    heard = PRESSING | {"robot/gripper": [0.1]}
    samples = {topic: Sample(values, 1, 0.0, "base") for topic, values in heard.items()}

    def run(steps):
        for _ in range(steps):
            report = assistant.step(samples.get, True)
            clock.now += 1 / 15
        return report.reason, np.linalg.norm(assistant.residual()[0, :3])

    reason, size = run(10)
    assert reason == "assisting" and 0 < size < 1.1 * METRES
    samples["scene/held_pose"] = samples["scene/held_pose"]._replace(age=2.0)
    assert run(15) == ("scene/held_pose is stale", pytest.approx(0, abs=1e-5))


def test_guided_diffusion_runs_live_and_its_bag_replays(out, tmp_path):
    copilot, bags = out / "peg/copilots/gd_expert", tmp_path / "bags"
    session = quiet(
        robot=patient_robot(tmp_path), device="topic", copilot=str(copilot), record=str(bags)
    )
    with Graph(session), Probe() as probe:
        probe.gripper = 1.0
        probe.press()
        until(lambda: "memory" in probe.status("copilot"), "the copilot steps")
        until(lambda: probe.call("recorder/start").success, "the recorder starts")
        first = int(probe.status("copilot")["step"])
        until(lambda: int(probe.status("copilot")["step"]) > first + 30, "it has stepped on")
        assert probe.call("recorder/success").success
    replayed = replay_residuals(Bag(find_bags(bags)[0]), Copilot(copilot))
    assert np.abs(replayed.live).max() > 0
    np.testing.assert_allclose(replayed.replayed, replayed.live, atol=1e-6)


@pytest.mark.parametrize(
    ("copilot", "pilot", "more"),
    [("published", "demonstrations", ()), ("fixture", "policies/bc", ("--impaired", "laggy"))],
)
def test_evaluate_takes_its_copilots_and_pilots(out, copilot, pilot, more):
    chosen = (out / "peg/copilots" / copilot, "--pilot", out / "peg" / pilot, *more)
    report = commands.report("evaluate", *chosen, "--trials", 1, "--no-intent")
    assert report["assisted"]["trials"] == 1 and report["assisted"]["steps"] > 0


@pytest.mark.parametrize("file", ["tuned.json", "policy/denoiser.onnx"])
def test_a_changed_baseline_is_refused(out, tmp_path, file):
    folder = shutil.copytree(out / "peg/copilots/gd_bc", tmp_path / "copy")
    (folder / file).write_bytes((folder / file).read_bytes() + b" ")
    with pytest.raises(UserError, match="missing or damaged"):
        Copilot(folder)

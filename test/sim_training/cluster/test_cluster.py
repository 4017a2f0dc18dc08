"""`--ray`, on a real cluster of two nodes."""

import json
import shutil
import signal
import socket

import numpy as np
import pytest

from copilot_core.bundle import POLICY, Copilot
from copilot_core.robot import load_robot
from copilot_data.bags.bag import Bag, find_bags
from copilot_data.bags.streams import read_contents
from sim_training.fan_out import here
from surrogate.knn.model import SURROGATE_FOLDER

from support import commands, jobs
from support.cluster import ADDRESS, HOST, ROOT, kill, private_network, wait_for
from support.trials import record

CLI = ("-m", "copilot_cli")


def test_jobs_outlive_their_node_and_give_the_local_results(tmp_path):
    with private_network() as network:
        network.node("head", head=True)
        doomed = network.node("doomed")
        driver = network.start("-m", "support.jobs", ADDRESS, tmp_path)
        local = list(here(jobs.trials, jobs.trial_jobs(tmp_path, threads=2)))
        wait_for(lambda: (tmp_path / "begun").exists() or driver.poll() is not None)
        kill(doomed)
        out, said = driver.communicate(timeout=180)
    assert driver.returncode == 0, said
    report, name = json.loads(out), socket.gethostname()
    assert report["results"] == [result | {"threads": 1} for result in local]
    assert local[0] != local[1]
    assert report["refusal"] == f"on the node {name}: the part is bent: straighten it."
    assert said == f"warning: the node {name} is lost; its jobs will run again.\n"


@pytest.fixture(scope="module")
def cluster():
    with private_network() as network:
        network.node("head", head=True)
        network.node("other")
        yield network


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    return record(tmp_path_factory.mktemp("bags"), load_robot("gripper"), 3)[0].parent


def report(network, *words):
    done = network.run(*CLI, *words, "--ray", ADDRESS, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(network, bags, address=ADDRESS, **options):
    done = network.run(
        *CLI, "augment", bags, "--out", network.home / "out", "--ray", address, **options
    )
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1), done.stderr
    return done.stderr


@pytest.mark.slow
def test_augment_makes_the_same_bags(cluster, bags, tmp_path):
    words = ("augment", bags, "--robot", "gripper", "--episodes", 44, "--copilot", "peg", "--out")
    there, local = report(cluster, *words, tmp_path / "a"), commands.report(*words, tmp_path / "b")
    assert there | {"out": ""} == local | {"out": ""}
    assert local["trials"] > 64  # more than one batch
    for paths in zip(find_bags(tmp_path / "a"), find_bags(tmp_path / "b"), strict=True):
        one, other = map(Bag, paths)
        assert (one.path.name, one.labels) == (other.path.name, other.labels)
        expected = read_contents(other).streams
        for topic, stream in read_contents(one).streams.items():
            np.testing.assert_array_equal(stream.values, expected[topic].values)


@pytest.mark.slow
def test_evaluate_gives_the_same_figures(cluster):
    words = ("evaluate", "peg", "--trials", 4, "--pilot", "tuning.novice", "--robot", "gripper,fr3")
    assert report(cluster, *words) == commands.report(*words)


@pytest.mark.slow
def test_train_gives_the_same_policies_and_skips_those_that_it_has(cluster, tmp_path):
    words = ("train", Copilot("peg").folder / SURROGATE_FOLDER, "--steps", 10_000, "--out")
    commands.report(*words, tmp_path / "local", "--seed", 1)
    report(cluster, *words, tmp_path / "many", "--seeds", "0,1")
    names = ("local", "many/peg-seed1", "many/peg-seed0")
    local, same, other = ((tmp_path / name / POLICY).read_bytes() for name in names)
    assert local == same != other
    again = cluster.run(*CLI, *words, tmp_path / "many", "--seeds", "0,1", "--ray", ADDRESS)
    assert (again.returncode, again.stderr.count("is finished already")) == (0, 2)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_keeps_the_bags_that_have_arrived(cluster, bags, tmp_path, stop):
    words = ("--out", tmp_path, "--robot", "gripper", "--episodes", 30, "--ray", ADDRESS)
    driver = cluster.start(*CLI, "augment", bags, *words)
    wait_for(lambda: (tmp_path / "ep_0001").exists() or driver.poll() is not None)
    driver.send_signal(stop)
    said = driver.communicate(timeout=60)[1]
    assert driver.returncode == 130, said
    assert said.strip().endswith("finished bags are kept.")
    assert 0 < len(find_bags(tmp_path)) < 30


@pytest.mark.slow
def test_what_cannot_be_joined_gets_one_line(cluster, bags):
    assert "needs its token" in refusal(cluster, bags, env={"RAY_AUTH_TOKEN": "another"})
    server = cluster.start("-u", "-m", "http.server", "--bind", HOST, 8000)
    server.stdout.readline()
    assert "no Ray head" in refusal(cluster, bags, f"{HOST}:8000")


@pytest.mark.slow
@pytest.mark.parametrize("complaint", ["another version of teleop_copilot", "cannot import"])
def test_a_node_with_another_version_or_none_gets_one_line(bags, tmp_path, complaint):
    shutil.copytree(ROOT / "sim_training", tmp_path / "sim_training")
    if complaint == "cannot import":
        (tmp_path / "sim_training" / "__init__.py").write_text("import not_installed")
    else:
        for name in ("copilot_core", "copilot_data", "surrogate", "config", "package.xml"):
            (tmp_path / name).symlink_to(ROOT / name)
        with (tmp_path / "sim_training" / "rig.py").open("a") as file:
            file.write("# edited\n")
    with private_network() as network:
        network.node("head", head=True, path=[tmp_path])
        assert complaint in refusal(network, bags)

"""`augment`: from recorded seeds to generated bags that the other commands read."""

import json

import numpy as np
import pytest

from copilot_cli.main import make_parser
from copilot_core.errors import UserError
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_data.bags.bag import Bag, find_bags
from copilot_data.bags.images import to_pixels
from copilot_data.bags.streams import decode, read_contents
from copilot_data.episodes.episode import load_episodes
from sim_training.augmentation import augment
from sim_training.augmentation.seeds import recorded_parts

from support.bags import line, write_bag
from support.cli import snapshot
from support.opengl import need_opengl
from support.trials import record


def command(*words):
    arguments = make_parser().parse_args(list(map(str, words)))
    return arguments.execute(arguments)


def generate(seeds, out, episodes, *words):
    return command(
        "augment", seeds, "--out", out, "--robot", "gripper", "--episodes", episodes, *words
    )


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    return record(folder, load_robot("gripper"), 2, seed=1, operator="ada")[0].parent


def test_generated_episodes_are_assembled_in_new_places_and_marked(seeds, tmp_path, capsys):
    before = snapshot(seeds)
    assert generate(seeds, tmp_path, 4, "--spread", 30, "--json") == 0
    report, episodes = json.loads(capsys.readouterr().out), load_episodes(tmp_path)
    assert report["episodes"] == len(episodes) == 4
    hashes = {path.name: Bag(path).sha256() for path in find_bags(seeds)}
    for episode in episodes:
        labels = episode.bag.labels
        assert episode.bag.generated and episode.succeeded and not episode.bag.assisted
        assert (labels["operator"], labels["seed_sha256"]) == ("ada", hashes[labels["seed_bag"]])
        seated = (episode.held.position - episode.fixed.position)[-1]
        np.testing.assert_allclose(seated, [0, 0, -0.024], atol=0.012)  # as perceived
    assert np.ptp([episode.fixed.position[0, :2] for episode in episodes], axis=0).max() > 0.02
    assert snapshot(seeds) == before

    command("inspect", tmp_path, "--generated", "--json")
    assert len(json.loads(capsys.readouterr().out)["episodes"]) == 4
    with pytest.raises(UserError, match="To take some, give --generated"):
        generate(tmp_path, tmp_path.with_name("again"), 1)
    with pytest.raises(UserError, match="already exists"):
        generate(seeds, tmp_path, 1)


def test_a_copilot_and_a_camera_are_recorded(seeds, tmp_path):
    need_opengl()
    assert generate(seeds, tmp_path, 1, "--copilot", "peg", "--cameras", "wrist") == 0
    bag = Bag(find_bags(tmp_path)[0])
    contents = read_contents(bag)
    assert bag.assisted and bag.labels["copilot"] == "peg"
    sent, asked = (contents.streams[f"/{side}/pose"].values for side in ("target", "operator"))
    residual = contents.streams["/copilot/residual"].values
    np.testing.assert_allclose((sent - asked)[:, :3], residual[:, :3], atol=1e-9)
    assert residual[:, :3].any()
    frames = [m for m in bag.messages() if m.topic == "/camera/wrist/color/compressed"]
    first, last = (to_pixels(decode(bag, frame)).astype(int) for frame in (frames[0], frames[-1]))
    assert len(frames) == len(asked) == contents.counts["/camera/wrist/depth/compressed"]
    assert abs(first - last).mean() > 5


def test_nothing_is_kept_of_replays_that_fail(seeds, tmp_path, monkeypatch, capsys):
    task = load_task("peg")
    hurried = task.model_copy(update={"rules": task.rules.model_copy(update={"time_limit": 0.5})})
    (tmp_path / "task.yaml").write_text(hurried.model_dump_json())
    monkeypatch.setattr(augment, "_HOPELESS", 4)
    assert generate(seeds, tmp_path / "out", 2, "--task", tmp_path / "task.yaml") == 1
    said = capsys.readouterr().err
    assert "only 0 of 4 replays succeeded" in said
    assert "last longer than the task's 0.5 s" in said
    assert not (tmp_path / "out").exists()


def test_the_parts_are_found_from_the_motion(seeds):
    episode = load_episodes(seeds)[0]
    fixed, held = np.reshape(recorded_parts(episode, load_task("peg")), (2, 7))
    np.testing.assert_allclose(fixed[:3], episode.fixed.position[0], atol=0.007)
    np.testing.assert_allclose(held[:3], episode.held.position[0], atol=0.007)


@pytest.mark.parametrize(
    ("labels", "words", "complaint"),
    [
        ({"task": "peg"}, (), "no episode shows an open gripper"),
        ({}, (), "name no task"),
        ({"task": "peg"}, ("--cameras", "top=/image"), "not simulated"),
    ],
)
def test_bad_input_is_refused(tmp_path, labels, words, complaint):
    bag = write_bag(tmp_path, {"operator/pose": line(2)}, outcome="success", **labels)
    with pytest.raises(UserError, match=complaint):
        generate(bag, tmp_path / "out", 1, *words)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["peg", "gear", "nut"])
def test_every_task_is_augmented_on_an_arm_then_fitted_and_exported(task, tmp_path, capsys):
    record(tmp_path / "seeds", load_robot("fr3"), 10, task)
    out, more = tmp_path / "generated", ("--episodes", 4, "--copilot", task)
    assert command("augment", tmp_path / "seeds", "--out", out, *more) == 0
    capsys.readouterr()
    command("fit", out, "--json")
    fitted = json.loads(capsys.readouterr().out)
    assert (fitted["episodes"], fitted["lacks"]) == (4, None)
    assert not command("export", out, "--format", "hdf5", "--out", tmp_path / "dataset")

"""The real nodes, each in its own process, over DDS."""

import re
import shutil
import signal
import time
from collections import deque
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rosbags.highlevel import AnyReader
from std_srvs.srv import SetBool

from copilot_core.bundle import Copilot
from copilot_core.errors import UserError
from copilot_core.robot import load_robot
from copilot_core.topics import RECORDED
from copilot_data.bags.bag import Bag
from copilot_data.episodes.episode import load_episodes
from copilot_nodes.ros.messages import status_values
from copilot_nodes.session import BAD_INPUT
from copilot_nodes.session.supervisor import Graph, node_command
from sim_training.evaluation.replay import replay_residuals

from support import cli, stalling_bridge
from support.graph import Probe, patient_robot, quiet, until
from support.rehearsal import profile, rehearsal

UP, SIDEWAYS = np.array([0, 0, 0.02]), np.array([0.02, 0, 0])


@pytest.fixture
def robot(tmp_path):
    return patient_robot(tmp_path)


def test_a_simulated_operator_records_an_episode_with_its_outcome(tmp_path):
    folder, robot = tmp_path / "my bags", patient_robot(tmp_path, "sim")
    done = cli.run("run", "--robot", robot, "--record", folder, "--episodes", 1, "--operator", "08")
    assert done.returncode == 0, done.stderr
    (episode,) = load_episodes(folder)
    labels = episode.bag.labels
    assert (labels["task"], labels["device"], labels["operator"]) == ("peg", "sim", "08")
    assert f"demonstrator: {labels['sim_outcome']} after" in done.stderr
    assert episode.succeeded == (labels["sim_outcome"] == "success")
    assert episode.assumed == ()
    assert np.ptp(episode.tool.position, axis=0).max() > 0.05
    with AnyReader([episode.bag.path]) as reader:
        decoded = {c.topic for c, _, raw in reader.messages() if reader.deserialize(raw, c.msgtype)}
    absent = ("copilot/", "target/", "operator/joy", "scene/status")
    absent += () if load_robot(robot).arm else ("robot/joint_states",)
    assert decoded == {f"/{topic}" for topic in RECORDED if not topic.startswith(absent)}


def test_a_simulated_operator_waits_for_a_simulator_that_stalls(robot):
    with Graph(quiet(robot=robot)) as graph, Probe() as probe:
        recent = deque(maxlen=50)
        probe.node.create_subscription(
            PoseStamped, "operator/pose", lambda m: recent.append(m.pose.position.z), 10
        )
        until(lambda: float(probe.status("sim").get("seconds", 0)) > 0.5, "the trial has begun")
        graph.processes["robot_bridge"].send_signal(signal.SIGSTOP)
        try:
            recent.clear()
            until(lambda: len(seen := recent.copy()) == 50 and np.ptp(seen) < 1e-9, "it waits")
        finally:
            graph.processes["robot_bridge"].send_signal(signal.SIGCONT)
        until(lambda: np.ptp(recent.copy()) > 1e-4, "it goes on")


def test_a_simulated_operator_recovers_a_fault_but_leaves_a_stop(tmp_path, monkeypatch):
    def command(node, namespace):
        words = node_command(node, namespace)
        if node.name == "robot_bridge":
            words[1:3] = [stalling_bridge.__file__]
        return words

    monkeypatch.setattr("copilot_nodes.session.supervisor.node_command", command)
    robot, said = tmp_path / "robot.yaml", []
    robot.write_text("extends: gripper\ntimeouts: {operator: 2, robot: 1}\n")
    with Graph(quiet(robot=str(robot))), Probe() as probe:
        probe.node.create_subscription(
            DiagnosticStatus, "robot/status", lambda m: said.append(status_values(m)["mode"]), 50
        )
        until(lambda: "fault" in said, "the stall is a fault")
        until(lambda: "following" in said[said.index("fault") :], "the arm follows again")
        probe.call("robot/stop")
        probe.until_says("robot_bridge", "stopped")
        time.sleep(1)
        assert probe.status("robot_bridge")["mode"] == "stopped"


def test_an_outside_publisher_drives_and_records_a_rig_in_a_namespace(tmp_path, robot):
    session = quiet(robot=robot, device="topic", record=str(tmp_path / "bags"), namespace="left")
    with Graph(session), Probe("/left") as probe:
        probe.until_says("teleop_input", "input/pose is silent")
        probe.press()
        assert not probe.call("recorder/success").success
        until(lambda: probe.call("recorder/start").success, "the recorder starts")
        probe.move(UP)
        probe.move(SIDEWAYS)
        assert probe.call("recorder/failure").success

        names = {f"/left/{node.name}" for node in session.nodes()}
        until(lambda: set(probe.diagnostics) == names, "every node has sent diagnostics")
        topics = {name for name, _ in probe.node.get_topic_names_and_types()}
        shared = {"/diagnostics", "/rosout", "/parameter_events"}
        assert all(name.startswith("/left/") for name in topics - shared)

        assert probe.call("robot/stop").success
        probe.until_says("robot_bridge", "stopped on request")
        until(
            lambda: probe.diagnostics["/left/robot_bridge"].level == DiagnosticStatus.WARN,
            "diagnostics warn of the stop",
        )
        assert not probe.call("robot/home").success
        assert probe.call("robot/recover").success
        probe.press()
        probe.move(-UP)

        probe.position = probe.position * np.nan
        probe.until_says("teleop_input", "NaN")
        probe.until_says("robot_bridge", "holding")
        assert np.isfinite(probe.tool).all()

    (episode,) = load_episodes(tmp_path / "bags")
    assert episode.succeeded is False
    moved = episode.command.position[-1] - episode.command.position[0]
    assert moved[0] == pytest.approx(0.02)


def test_the_copilot_can_be_turned_down_switched_off_and_killed(tmp_path, robot):
    session = quiet(robot=robot, device="topic", copilot="peg", gain=0.5)
    log = tmp_path / "log"
    with log.open("w") as file, Graph(session, log=file) as graph, Probe() as probe:
        probe.press()
        until(lambda: probe.status("robot_bridge")["copilot"] == "heard", "the copilot is heard")
        until(lambda: probe.status("copilot").get("gain") == "0.5", "the gain is reported")
        probe.move(UP)
        probe.until_says("copilot", "nothing has come on operator/gripper")

        assert not any(probe.set_gain(bad).successful for bad in (1.5, -1, np.nan, "high", True))
        for gain, shown in ((0.25, "0.25"), (1, "1.0")):
            assert probe.set_gain(gain).successful
            until(lambda s=shown: probe.status("copilot")["gain"] == s, "the new gain is used")

        probe.gripper = 1.0
        probe.until_says("copilot", "waiting for contact")
        assert probe.call("copilot/enable", SetBool, data=False).success
        probe.until_says("copilot", "switched off")
        assert probe.call("copilot/enable", SetBool, data=True).success
        probe.until_says("copilot", "waiting for contact")

        # Only a kill at an unlucky moment shows shared memory's harm, so look for its use: a
        # process maps its own segment, and that of each process that sends to it that way.
        maps = Path(f"/proc/{graph.processes['copilot'].pid}/maps").read_text()
        assert len(set(re.findall(r"/dev/shm/fast\w+_[0-9a-f]{16}\b", maps))) <= 1
        graph.processes["copilot"].kill()
        until(lambda: probe.status("robot_bridge")["copilot"] == "silent", "the copilot is missed")
        probe.move(SIDEWAYS)
        assert graph.poll() is None

        graph.processes["robot_bridge"].kill()
        assert until(graph.poll, "the session ends") == 1
    assert "now plain teleoperation" in log.read_text()
    assert "robot_bridge was killed" in log.read_text()
    assert "Traceback" not in log.read_text()


def test_a_copilot_that_refuses_to_start_ends_the_session(tmp_path, robot):
    bundle, log = shutil.copytree(Copilot("peg").folder, tmp_path / "peg"), tmp_path / "log"
    (bundle / "policy.onnx").write_bytes(b"")
    with (
        log.open("w") as file,
        Graph(quiet(robot=robot, copilot=str(bundle)), log=file) as graph,
    ):
        assert until(graph.poll, "the session ends") == BAD_INPUT
    assert "damaged" in log.read_text()
    assert "Traceback" not in log.read_text()


def test_a_copilot_with_no_source_of_part_poses_is_pointed_out_before_arming(tmp_path):
    robot, log = profile(tmp_path, "rehearsal"), tmp_path / "log"
    session = quiet(robot=robot, device="topic", copilot="peg")
    with log.open("w") as file, rehearsal(robot, parts="kept back"), Graph(session, log=file):
        until(lambda: "no source of part poses" in log.read_text(), "the terminal is told")
        with Probe() as probe:
            probe.until_says("robot_bridge", "give it as --parts")
            for part in ("fixed", "held"):
                probe.node.create_publisher(PoseStamped, f"scene/{part}_pose", 1)
            until(lambda: not probe.status("robot_bridge")["warning"], "a source is noticed")


def test_a_second_session_on_the_same_topics_gives_way(robot):
    with Graph(quiet(robot=robot, device="topic")) as first, Probe() as probe:
        probe.press()
        time.sleep(3)  # Of two sessions that start together, both give way.
        assert "another session is running" in cli.run("run", "--robot", robot).stderr
        assert first.poll() is None
        probe.press()
        probe.move(UP)


def test_a_live_bag_replays_to_the_same_residuals(tmp_path, robot):
    folder, copilot, replays = tmp_path / "bags", Copilot("peg"), []
    session = quiet(robot=robot, copilot="peg", gain=0.8, record=str(folder), pilot="held_out")
    with Graph(session):
        while not (replays and np.abs(replays[-1].live).max() > 1e-4):
            assert len(replays) < 5, "the copilot never corrected"
            path = folder / f"ep_{len(replays) + 1:04d}"
            until(path.exists, f"{path.name} is recorded")
            replays.append(replay_residuals(Bag(path), copilot))
    for replay in replays:
        np.testing.assert_allclose(replay.replayed, replay.live, rtol=0, atol=1e-5)
        assert replay.skipped < len(replay.live)
    assert (Bag(path).labels["copilot"], Bag(path).labels["gain"]) == ("peg", "0.8")

    copilot.infer = lambda observation: np.zeros((1, 6))
    assert np.abs(replay_residuals(Bag(path), copilot).replayed - replays[-1].live).max() > 1e-5
    copilot.manifest = copilot.manifest.model_copy(update={"policy_sha256": "another"})
    with pytest.raises(UserError, match="another copilot"):
        replay_residuals(Bag(path), copilot)

import pytest

from copilot_core.errors import UserError
from copilot_core.files.paths import find_preset
from copilot_core.robot import load_robot, simulated_robots
from copilot_core.robot.arm import load_arm


def test_each_simulated_arm_has_the_controller_and_the_sensor_of_its_real_profile():
    robots = {name: load_robot(name) for name in [*simulated_robots(), "sim"]}
    assert {name: (robot.arm, robot.controller) for name, robot in robots.items()} == {
        "gripper": (None, "impedance"),
        "fr3": ("fr3", "impedance"),
        "fr3_admittance": ("fr3", "admittance"),
        "xarm7": ("xarm7", "admittance"),
        "xarm7_impedance": ("xarm7", "impedance"),
        "sim": ("fr3", "impedance"),
    }
    keys = {"arm", "controller", "sensor", "compliance", "admittance", "shaping"}
    twins = {
        "franka": "fr3",
        "franky": "fr3",
        "franka_fzi": "fr3_admittance",
        "xarm7_ros2": "xarm7",
    }
    for real, twin in twins.items():
        assert load_robot(real).model_dump(include=keys) == robots[twin].model_dump(include=keys)
    assert (robots["sim"].sensor, robots["xarm7"].sensor) == ("joint_torque", "wrist")


def test_a_profile_with_the_settings_of_the_earlier_admittance_still_opens(tmp_path):
    text = "extends: xarm7\nadmittance: {mass_share: 2, lead: 0.01, joint_speed: 1}\n"
    (tmp_path / "own.yaml").write_text(text)
    assert load_robot(tmp_path / "own.yaml").admittance.joint_speed == 1


def test_a_profile_changes_single_keys_and_finds_files_beside_itself(tmp_path):
    (tmp_path / "own_arm.yaml").write_text(find_preset("arms", "arm", "fr3").read_text())
    (tmp_path / "base.yaml").write_text("extends: xarm7\narm: own_arm.yaml\n")
    (tmp_path / "soft.yaml").write_text("extends: base.yaml\ncompliance: {stiffness: 400}\n")
    robot = load_robot(tmp_path / "soft.yaml")
    assert (robot.name, robot.controller) == ("soft", "admittance")
    assert (robot.compliance.stiffness, robot.compliance.damping) == (400, 300)
    assert load_arm(robot.arm).name == "fr3"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("extends: own.yaml", "extends itself"),
        ("extends: fr4", "Did you mean fr3"),
        ("extends: fr3\ncompliance: {stifness: 1}", "Did you mean stiffness"),
        ("extends: fr3\ncontroller: velocity", "'impedance' or 'admittance'"),
        ("extends: fr3\nversion: 2", "upgrade"),
    ],
)
def test_a_bad_profile_is_explained(tmp_path, text, complaint):
    (tmp_path / "own.yaml").write_text(text)
    with pytest.raises(UserError, match=complaint):
        load_robot(tmp_path / "own.yaml")


@pytest.mark.parametrize(
    ("good", "bad", "complaint"),
    [("posture: -2.4", "posture: -137", "radians"), ("[0.0056905,", "[5.6905,", "no body has")],
)
def test_a_bad_arm_is_explained(tmp_path, good, bad, complaint):
    texts = [find_preset("arms", "arm", name).read_text() for name in ("fr3", "xarm7")]
    (tmp_path / "arm.yaml").write_text(next(t for t in texts if good in t).replace(good, bad))
    with pytest.raises(UserError, match=complaint):
        load_arm(tmp_path / "arm.yaml")

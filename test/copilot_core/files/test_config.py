import pytest
from pydantic import PositiveFloat

from copilot_core.errors import UserError
from copilot_core.files.config import Config, Vector, load_config
from copilot_core.files.paths import find_preset
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task


class Spring(Config):
    METRES = {"anchor": 2}
    RADIANS = {"tilt": 1}

    stiffness: PositiveFloat
    anchor: Vector = (0, 0, 0)
    tilt: float | None = None


class Example(Config):
    version: int = 1
    name: str = "example"
    spring: Spring


def load(tmp_path, content):
    path = tmp_path / "example.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(Example, path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = "name: größe\r\nspring:\r\n  stiffness: 1e3\r\n"
    expected = Example(name="größe", spring=Spring(stiffness=1000))
    assert load(tmp_path, text.encode(encoding)) == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("spring: {stifness: 1}", "in spring, unknown key stifness. Did you mean stiffness?"),
        ("zzz: 1", "Choose from: name, spring, version."),
        ("spring: {}", "spring.stiffness is missing"),
        ("spring: {stiffness: -1}", "spring.stiffness is -1"),
        ("spring: {stiffness: .nan}", "spring.stiffness is nan"),
        (
            "spring:\n  stiffness: 1,5",
            "spring.stiffness is '1,5'. Write numbers with a decimal point",
        ),
        ("spring:\n  anchor: [0,5, 1]", "line 2: 0,5 may be one number or two"),
        ("spring: {stiffness: 1,5}", "1,5 may be one number or two"),
        ("spring:\n  stiffness: 1\n  anchor: [0,5,0,1,0,2]", "with a decimal point"),
        ("spring: {stiffness: 1, anchor: [0, -500, 0]}", "looks like millimetres"),
        ("spring: {stiffness: 1, tilt: 6}", "in spring, tilt is 6.0, which looks like degrees"),
        ("spring: {Stiffness: 1}", "Did you mean stiffness?"),
        ("name: 007", "Put it in quotes"),
        ("name:\u00a0a\nspring: {}", "no-break spaces"),
        ("# 20 \u00b0C\nname: a".encode("cp1252"), "not UTF-8"),
        ("version: '2'", "upgrade teleop_copilot"),
        ("spring: {stiffness: 1}\nspring: {stiffness: 2}", "line 2"),
        ("spring:\n\tstiffness: 1", "line 2"),
        ("", "holds no settings"),
        ("- 1", "holds no settings"),
        ("version: 2", "upgrade teleop_copilot"),
        ("spring: !!python/object/apply:os.getcwd []", "cannot be parsed"),
        (b"\x89\xff\x00", "cannot be parsed"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_it_and_the_cause(tmp_path, content, words):
    with pytest.raises(UserError) as caught:
        load(tmp_path, content)
    assert words in str(caught.value)
    assert "example.yaml" in str(caught.value)
    assert "\n" not in str(caught.value)


def test_commas_that_cannot_be_decimal_marks_are_left_alone(tmp_path):
    text = "name: 'a [1,5, 2]'  # [0,5, 1]\nspring:\n  stiffness: 1\n  anchor: [1,0,1]"
    assert load(tmp_path, text).spring.anchor == (1, 0, 1)


@pytest.mark.parametrize(
    ("read", "preset", "right", "typed", "words"),
    [
        (load_task, "tasks/peg", "lateral: 0.01", "lateral: 10", "millimetres"),
        (load_task, "tasks/peg", "tilt: 0.1", "tilt: 6", "degrees"),
        (load_task, "tasks/peg", "[0.5, 0.07]", "[0,5, 0,07]", "decimal point"),
        (load_robot, "robots/gripper", " speed: 0.4", " speed: 400", "millimetres"),
        (load_robot, "robots/gripper", "angular_speed: 2.0", "angular_speed: 115", "degrees"),
    ],
)
def test_a_task_or_a_profile_in_other_units_is_refused(tmp_path, read, preset, right, typed, words):
    folder, name = preset.split("/")
    path = tmp_path / "mine.yaml"
    path.write_text(find_preset(folder, "preset", name).read_text().replace(right, typed))
    with pytest.raises(UserError, match=words):
        read(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"cannot read .*absent\.yaml"):
        load_config(Example, tmp_path / "absent.yaml")


def test_a_preset_is_found_by_name_or_path_and_a_near_miss_is_suggested(tmp_path):
    assert find_preset("tasks", "task", "peg").is_file()
    assert find_preset("tasks", "task", tmp_path / "mine.yml") == tmp_path / "mine.yml"
    with pytest.raises(UserError, match="Did you mean peg"):
        find_preset("tasks", "task", "Pegs")

"""The manual builds, its commands parse, its programs run, and its links lead somewhere."""

import re
import subprocess
import sys

import numpy as np
import pytest

from copilot_cli.main import make_parser
from copilot_nodes.session.supervisor import Graph

from support import cli
from support.bags import demonstrate
from support.graph import Probe, patient_robot, quiet, until
from support.manual import DOCS, PAGES, ROOT, blocks, commands
from support.opengl import need_opengl

RUN_ELSEWHERE = {"datasets.md"}  # Its programs need the trainers that test/loaders installs.
RUN_HERE = {
    "cameras.md",
    "evaluating.md",
    "gymnasium.md",
    "imitation.md",
    "python.md",
    "sessions.md",
}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def programs(name):
    return blocks(DOCS / name, "python")


def test_the_site_builds_and_loads_nothing_from_another_host(tmp_path):
    build = [sys.executable, "-m", "mkdocs", "build", "--site-dir", tmp_path]
    done = subprocess.run(build, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Start a new trial on the robots" in (tmp_path / "api.html").read_text()
    for page in tmp_path.rglob("*.html"):
        assert not re.findall(r'<(?:script|link|img)\b[^>]*"(?:https?:)?//[^>]*', page.read_text())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_every_link_leads_somewhere_in_the_plain_files(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_every_page_that_the_code_names_exists():
    folders = [folder for folder in ROOT.iterdir() if (folder / "__init__.py").exists()]
    files = [file for folder in folders for file in folder.rglob("*.py")]
    files += (ROOT / "config").rglob("*.yaml")
    named = {name for file in files for name in re.findall(r"docs/[\w/]+\.md", file.read_text())}
    assert named
    assert not [name for name in named if not (ROOT / name).exists()]


def test_the_tables_are_those_of_the_stored_results_of_the_shipped_copilots():
    check = [sys.executable, ROOT / "benchmarks" / "results.py", "--check"]
    done = subprocess.run(check, capture_output=True, text=True)
    assert done.returncode == 0, f"{done.stderr}Run `make results`."


def test_every_command_parses():
    found = [words for page in PAGES for words in commands(page)]
    assert len(found) > 50
    parser = make_parser()
    for words in found:
        assert parser.parse_args(words).execute, words


def test_no_program_goes_untried():
    assert {page.name for page in PAGES if blocks(page, "python")} == RUN_HERE | RUN_ELSEWHERE


def test_the_gymnasium_program_steps_and_judges(capsys):
    (program,) = programs("gymnasium.md")
    exec(program.replace("trials=200", "trials=4"), {})
    assert capsys.readouterr().out.count("'trials': 4") == 2


def test_the_camera_program_renders():
    need_opengl()
    (program,), names = programs("cameras.md"), {}
    exec(program, names)
    assert names["color"].shape == (480, 640, 3)
    assert names["color"].std() > 0


def test_the_pilot_and_the_sensor_are_evaluated(tmp_path):
    for name, program in zip(("my_pilots", "my_sensors"), programs("evaluating.md"), strict=True):
        (tmp_path / f"{name}.py").write_text(program)
    own = ("--pilot", "my_pilots:Blind", "--sensor", "my_sensors:Biased")
    done = cli.run("evaluate", "peg", *own, "--trials", 2, "--no-intent", "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "my_sensors:Biased" in done.stdout


def test_the_librarys_programs_step_and_train(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    demonstrate(tmp_path / "bags", 4)
    loop, notebook = programs("python.md")
    exec(loop, {})
    assert capsys.readouterr().out == "waiting for contact\n"
    small = notebook.replace("minutes=3", "steps=1, robot='gripper'")
    exec(small.replace("trials=200", "trials=1, robot='gripper'"), names := {})
    assert names["figures"]["assisted"]["trials"] == 1


def test_the_policy_is_evaluated(tmp_path):
    (tmp_path / "my_policy.py").write_text(*programs("imitation.md"))
    words = ("evaluate", "my_policy:Still", "--task", "peg", "--robot", "gripper", "--trials", 1)
    done = cli.run(*words, cwd=tmp_path)
    assert done.returncode == 0 and "1 timeout" in done.stdout, done.stderr


def test_the_topic_program_lifts_the_arm(tmp_path):
    (program,) = programs("sessions.md")
    with Graph(quiet(robot=patient_robot(tmp_path), device="topic")), Probe() as probe:
        for publisher in list(probe.node.publishers):  # A second one would hold the arm.
            probe.node.destroy_publisher(publisher)
        until(
            lambda: probe.tool is not None and probe.status("teleop_input")["message"], "it is up"
        )
        start = probe.tool
        subprocess.run([sys.executable, "-c", program], check=True)
        np.testing.assert_allclose(probe.tool - start, [0, 0, 0.03], atol=0.005)

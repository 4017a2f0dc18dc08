"""A wheel and a colcon overlay each give a command that works far from the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-index"]


def run(command, folder, **variables):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(
        command,
        cwd=folder,
        env=environment | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A copy of the checkout, so that building leaves nothing in the real one."""

    def unwanted(folder, names):
        built = ("build", "dist", "install", "log", "runs", "bags") if folder == str(ROOT) else ()
        return [n for n in names if n in built or n.startswith(".") or n.endswith(".egg-info")]

    return shutil.copytree(ROOT, tmp_path / "src" / "teleop_copilot", ignore=unwanted)


def check_installation(prefix, set_up, folder):
    """The command must come from `prefix`, and find the tasks, robots and copilots there."""
    shutil.rmtree(folder / "src")
    script = f"""{set_up}
        command -v teleop-copilot
        python -c 'from copilot_core.bundle import Copilot; print(Copilot("peg").folder)'
        MUJOCO_GL=disable teleop-copilot evaluate peg --pilot demonstrator --trials 1 \
            --no-intent --json --report report"""
    command, copilot, report = run(["bash", "-ec", script], folder).split("\n", 2)
    share = prefix / "share" / "teleop_copilot"
    assert Path(command) == prefix / "bin" / "teleop-copilot"
    assert Path(copilot) == share / "config" / "copilots" / "peg"
    assert '"assisted"' in report
    assert "--assisted:" in (folder / "report/index.html").read_text()  # from the style sheet
    for name in ("config", "launch"):
        shipped = [p for p in (ROOT / name).rglob("*") if "__pycache__" not in p.parts]
        assert [p for p in shipped if not (share / p.relative_to(ROOT)).exists()] == []
    assert (prefix / "share/ament_index/resource_index/packages/teleop_copilot").is_file()
    for node in (ROOT / "scripts").iterdir():
        assert os.access(prefix / "lib" / "teleop_copilot" / node.name, os.X_OK)


def test_a_wheel_built_from_the_source_archive(source, tmp_path):
    build = "from setuptools import build_meta; print(build_meta.build_sdist('dist'))"
    archive = source / "dist" / run([sys.executable, "-c", build], source).splitlines()[-1]
    run([*PIP, "wheel", *OFFLINE, "--no-build-isolation", "--no-cache-dir", archive], tmp_path)
    prefix, (wheel,) = tmp_path / "prefix", tmp_path.glob("*.whl")
    run([*PIP, "install", *OFFLINE, "--ignore-installed", "--prefix", prefix, wheel], tmp_path)
    packages = sysconfig.get_path("purelib", vars={"base": str(prefix)})
    set_up = f'export PATH="{prefix}/bin:$PATH" PYTHONPATH="{packages}:$PYTHONPATH"'
    check_installation(prefix, set_up, tmp_path)


def test_a_colcon_overlay(source, tmp_path):
    run([sys.executable, "-m", "colcon", "build"], tmp_path)
    check_installation(tmp_path / "install/teleop_copilot", "source install/setup.bash", tmp_path)

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from copilot_core.errors import UserError
from copilot_core.files.outputs import require_unused, whole_file, whole_folder

from support import cli
from support.graph import until


def test_a_folder_appears_only_when_it_is_finished(tmp_path):
    out = tmp_path / "deep" / "out"
    with whole_folder(out) as scratch:
        (scratch / "a").write_text("a")
        assert not out.exists()
    assert list(out.parent.iterdir()) == [out]
    assert (out / "a").read_text() == "a"


def test_an_interruption_leaves_no_folder_and_keeps_the_old_file(tmp_path):
    old = tmp_path / "old"
    old.write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_folder(tmp_path / "out") as folder:
        (folder / "a").write_text("half")
        raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), whole_file(old) as path:
        path.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [old]
    assert old.read_text() == "old"


def test_an_output_that_is_in_use_or_cannot_be_made_is_refused(tmp_path):
    (tmp_path / "file").write_text("mine")
    for taken in (tmp_path, tmp_path / "file"):
        with pytest.raises(UserError, match="already exists"):
            require_unused(taken)
    with pytest.raises(UserError, match="cannot write into"):
        require_unused(tmp_path / "file" / "out")


@contextmanager
def another_writer(out):
    program = (
        "import sys, pathlib; from copilot_core.files.outputs import whole_folder\n"
        "with whole_folder(pathlib.Path(sys.argv[1])) as scratch:\n"
        "    (scratch / 'half').touch(); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", program, out], **pipes) as process:
        process.stdout.readline()
        yield process


def test_a_second_command_with_the_same_output_is_refused_at_once(tmp_path):
    with another_writer(tmp_path / "out") as first:
        for command in ("augment", "split"):
            assert "another command is writing" in cli.refusal(
                command, "a", "--out", "out", cwd=tmp_path
            )
        first.communicate(b"\n")
    assert list(tmp_path.rglob("*")) == [tmp_path / "out", tmp_path / "out" / "half"]


def test_a_killed_writer_leaves_nothing(tmp_path):
    with another_writer(tmp_path / "out") as process:
        assert list(tmp_path.glob(".*/half"))
        os.killpg(process.pid, signal.SIGKILL)
    until(lambda: not list(tmp_path.iterdir()), "the scratch folder is gone")


def test_what_a_power_cut_left_goes_with_the_next_attempt(tmp_path):
    for name in (".out.123.tmp", ".out.v2.123.tmp"):
        (tmp_path / name / "half").mkdir(parents=True)
    (tmp_path / ".out.lock").touch()
    with whole_folder(tmp_path / "out"):
        pass
    assert sorted(path.name for path in tmp_path.iterdir()) == [".out.v2.123.tmp", "out"]


def test_a_refused_command_leaves_no_parent_folder(tmp_path):
    assert "does not exist" in cli.refusal("split", "a", "--out", tmp_path / "new" / "deep" / "out")
    assert not list(tmp_path.iterdir())

import pytest

from copilot_core.errors import UserError
from copilot_core.outputs import require_unused, whole_file, whole_folder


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

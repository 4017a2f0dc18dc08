import os
import shutil
from functools import partial
from pathlib import Path

import pytest

from copilot_core.errors import UserError
from sim_training.experiments.stages import Stage, in_order, run_stages


def test_stages_wait_for_their_needs_and_none_runs_twice(tmp_path):
    def copy(source, name):
        return Stage(tmp_path / name, partial(shutil.copy, source.out), [source])

    first = Stage(tmp_path / "first", Path.touch)
    left = copy(first, "left")
    stages = in_order([copy(left, "last"), copy(first, "right")])
    assert [stage.out.name for stage in stages] == ["first", "left", "last", "right"]
    assert len(list(run_stages(stages[::-1], cores=2))) == 4
    left.out.unlink()
    assert [stage for stage, _ in run_stages(stages, cores=2)] == [left]


def test_a_worker_that_dies_is_reported(tmp_path):
    with pytest.raises(UserError, match="fewer --cores"):
        list(
            run_stages(
                [Stage(tmp_path / "never", partial(os.execl, shutil.which("false")))], cores=1
            )
        )

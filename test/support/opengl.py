"""Tests that draw need OpenGL."""

import pytest

from copilot_core.errors import UserError
from sim_training.world.opengl import require_opengl


def need_opengl():
    try:
        require_opengl()
    except UserError as error:
        pytest.skip(str(error))

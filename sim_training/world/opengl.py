"""OpenGL without a screen: EGL, or else OSMesa."""

import os
import subprocess
import sys
from functools import cache
from importlib import import_module
from typing import Any

from copilot_core.errors import UserError

CURE = "install libegl1 and libgl1-mesa-dri, or libosmesa6, and leave MUJOCO_GL unset."
_PATIENCE = 120  # s
_PROBE = """
try:
    import mujoco
    context = mujoco.GLContext(8, 8)
    context.make_current()
    mujoco.MjrContext(mujoco.MjModel.from_xml_string("<mujoco/>"), 50).free()
    context.free()
except Exception as error:
    print((str(error).strip().splitlines() or [type(error).__name__])[0][:100])
    raise SystemExit(1)
"""


def back_ends() -> tuple[str, ...]:
    """Return the back ends to try, in order: the one in MUJOCO_GL, if that is set."""
    named = os.environ.get("MUJOCO_GL", "").strip().lower()
    return (named,) if named else ("egl", "osmesa")


def require_opengl() -> str:
    """Return the first back end that works, or refuse in one line."""
    return _first_that_works(back_ends())


@cache
def _first_that_works(candidates: tuple[str, ...]) -> str:
    """Each is tried in a process of its own: one can load only one, and a bad driver crashes."""
    complaints = []
    for back_end in candidates:
        try:
            done = subprocess.run(
                [sys.executable, "-c", _PROBE],
                env=os.environ | {"MUJOCO_GL": back_end},
                capture_output=True,
                text=True,
                timeout=_PATIENCE,
            )
        except subprocess.TimeoutExpired:
            complaints.append(f"{back_end}: no answer in {_PATIENCE} s")
            continue
        if done.returncode == 0:
            return back_end
        complaints.append(f"{back_end}: {done.stdout.strip() or 'it crashed'}")
    raise UserError(f"simulated cameras need OpenGL ({'; '.join(complaints)}): {CURE}")


def open_context(width: int, height: int) -> Any:
    """Return a current context, whichever back end MuJoCo took when it was imported."""
    back_end = require_opengl()
    # Mesa's software renderer otherwise takes every core, and saves no time on small pictures.
    os.environ.setdefault("LP_NUM_THREADS", "0")
    module = f"mujoco.{back_end}" if back_end in ("egl", "osmesa") else "mujoco"
    context = import_module(module).GLContext(width, height)
    context.make_current()
    return context

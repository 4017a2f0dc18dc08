"""Which physics a rig runs on. Warp, torch and Drake are imported only once they are wanted."""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from typing import Literal, Protocol

import numpy as np

from copilot_core.errors import UserError, first_line, install
from copilot_core.robot import RobotProfile
from copilot_core.task import Task
from sim_training.world.physics import Physics

Backend = Literal["cpu", "warp", "drake"]

_CHECKED = 1024  # worlds on a GPU, which then uses the kernels that training will


class Scene(Protocol):
    """As much of a rig's `Setup` as decides its back end."""

    @property
    def task(self) -> Task:
        """What is assembled."""

    @property
    def robot(self) -> RobotProfile:
        """What assembles it."""


def _note(line: str) -> None:
    print(line, file=sys.stderr)


def choose_backend(asked: str, setup: Scene, say: Callable[[str], object] = _note) -> Backend:
    """Return the back end to train on, given `auto`, `cpu` or `warp`.

    `auto` is the CPU, since Warp has not been measured on a GPU. Warp is taken only after it has
    agreed with the CPU on this scene.
    """
    if asked != "warp":
        return "cpu"
    from sim_training.gpu.device import has_gpu

    if not (problem := _obstacle(setup)):
        if not (gpu := has_gpu()):
            say("warning: torch sees no GPU, so Warp uses its CPU mode, which is very slow.")
        say("Checking Warp against the CPU's physics. The first time, its kernels are compiled.")
        problem = _failure(setup, _CHECKED if gpu else 0)
    if problem:
        raise UserError(f"cannot train on Warp: {problem}. Use --backend cpu.")
    return "warp"


def _obstacle(setup: Scene) -> str | None:
    if setup.robot.arm:
        return f"Warp runs only the floating gripper, and not the arm {setup.robot.arm}"
    if setup.task.parts.resistance:
        return "Warp simulates no retention force or press fit"
    if not find_spec("mujoco_warp"):
        return f"MuJoCo Warp is not installed ({install('gpu')})"
    return None


def _failure(setup: Scene, worlds: int) -> str | None:
    try:
        from sim_training.gpu.check import disagreement

        return disagreement(setup.task, setup.robot, worlds)
    except UserError:
        raise  # The task is at fault, on any back end.
    except Exception as error:  # noqa: BLE001 - A driver or a compiler may raise anything.
        return f"Warp failed its check ({type(error).__name__}: {first_line(error)})"


def require_drake(setup: Scene) -> None:
    """Refuse what cannot be run in Drake."""
    if setup.robot.arm or setup.robot.dynamics:
        raise UserError(
            f"Drake runs only a floating gripper, not {setup.robot.name}: give --robot gripper."
        )
    if setup.task.parts.resistance:
        raise UserError("our Drake scenes have no retention force or press fit: drop --engine.")
    if not find_spec("pydrake"):
        raise UserError(f"Drake is not installed: {install('drake')}.")


def open_backend(
    backend: Backend,
    setup: Scene,
    n: int,
    threads: int,
    seeds: list[np.random.Generator],
    friction: float,
) -> tuple[Physics, list[np.random.Generator]]:
    """Return the physics of n scenes, and for each of `seeds` a source of arrays of its kind.

    `friction` is a factor on the task's, for Drake, which cannot vary it from trial to trial.
    """
    if backend == "drake":
        require_drake(setup)
        from sim_training.drake.physics import DrakePhysics

        return DrakePhysics(setup.task, setup.robot, n, friction), seeds
    if backend == "cpu":
        return Physics(setup.task, setup.robot, n, threads), seeds
    if problem := _obstacle(setup):
        raise UserError(f"{problem}.")
    from sim_training.gpu.draws import Draws
    from sim_training.gpu.physics import WarpPhysics

    physics = WarpPhysics(setup.task, setup.robot, n)
    return physics, [Draws(seed, physics.like).as_generator() for seed in seeds]

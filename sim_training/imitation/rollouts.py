"""Judging a policy: it drives in scenes that it has not seen."""

from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from copilot_core.arrays import Array
from copilot_core.cameras import SIMULATED
from copilot_core.errors import UserError
from copilot_core.geometry import Pose
from copilot_core.intervals import share_summary
from copilot_core.policies import AnyPolicy
from copilot_core.policy_step import Assistant
from copilot_core.task.cell_frame import CellFrame
from sim_training.evaluation.trials import ended, policy_steps, summarise
from sim_training.imitation.pilot import PolicyPilot
from sim_training.rig import Rig, Setup
from sim_training.world.opengl import require_opengl
from sim_training.world.views import Views

_LIFTED = 0.01  # m by which a part must rise to count as grasped


def roll_out(
    setup: Setup, policy: AnyPolicy, n: int, seed: int, copilot: Assistant | None = None
) -> dict[str, Any]:
    """Return the figures of n rollouts, with the share that picked the part up as `grasp`."""
    senses, frame = policy.senses, CellFrame.of(setup.task)
    if real := [name for name in senses.cameras if name not in SIMULATED]:
        raise UserError(
            f"the policy needs the camera {real[0]}, which the simulator lacks: try it on the "
            "robot, with `teleop-copilot run --policy`."
        )

    def camera(views: Views, rows: Array) -> Array:
        images = np.zeros((len(rows), len(senses.cameras), *senses.image_size[::-1], 3), np.uint8)
        for place in np.flatnonzero(rig.running[rows]):
            fixed = Pose(*(part[rows[[place]]] for part in rig.cell.truth.fixed))
            views.show(rig.cell.physics.batch.qpos[rows[place]], frame.to_base(fixed))
            images[place] = [views.shoot(name, depth=False).color for name in senses.cameras]
        return images

    with ExitStack() as stack:
        eyes = None
        if senses.cameras:
            require_opengl()
            views = stack.enter_context(Views(setup.task, setup.robot, senses.image_size))
            eyes = partial(camera, views)
        rig = Rig(
            setup, partial(PolicyPilot, policy, camera=eyes, sensor=setup.robot.sensor), n, seed
        )
        lying, grasped = rig.cell.truth.held.position[:, 2].copy(), np.zeros(n, bool)
        for _ in policy_steps(rig, copilot):
            grasped |= rig.cell.truth.held.position[:, 2] > lying + _LIFTED
    return summarise(ended(rig)) | {"grasp": share_summary(grasped)}

"""The scene as Warp needs it, so that it behaves as it does on the CPU."""

import re
from collections.abc import Callable

import mujoco

from sim_training.world.mounts import Mount

WRIST = 3  # the number of the `orientation` actuator in the CPU's model
_GRAZING = 1e-7  # m. At MuJoCo's own tolerance, Warp misses contacts a few micrometres deep.


def warp_model(build: Callable[[Mount], mujoco.MjModel], mount: Mount) -> mujoco.MjModel:
    """Return the scene that `build` makes around a floating gripper, changed to suit."""
    # Warp has no such actuator. A spring in the ball joint gives the same motion, to rounding.
    others = re.sub("<orientation[^>]*>", "", mount.actuators)
    model = build(mount._replace(actuators=others))
    wrist = model.joint("wrist")
    wrist.stiffness[:], wrist.damping[:] = -build(mount).actuator_biasprm[WRIST, 1:3]

    flags = mujoco.mjtDisableBit
    model.opt.disableflags &= ~int(flags.mjDSBL_MIDPHASE)  # Warp refuses the flag.
    # To Warp this means only that two boxes meet by the CPU's method, and not as convex hulls.
    model.opt.disableflags |= int(flags.mjDSBL_NATIVECCD)
    model.opt.ccd_tolerance = min(model.opt.ccd_tolerance, _GRAZING)
    return model

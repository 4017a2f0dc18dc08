"""n copies of a scene in MuJoCo Warp, seen as torch tensors. Warp's interface ends here."""

from collections.abc import Callable
from typing import Any

import mujoco
import mujoco_warp as mjw
import torch
import warp as wp

from sim_training.gpu.device import device_name

STATE = ("qpos", "qvel", "qacc_warmstart", "ctrl", "mocap_pos", "mocap_quat")
"""The fields of MuJoCo's data from which a world carries on."""

CONTACTS = 96  # for each world
_OTHER_ROWS = 32  # constraints that are not contacts: the fingers' coupling, limits, dry friction
_OWN = (  # the fields of the model that each world has for itself
    "geom_friction",
    "actuator_gainprm",
    "actuator_biasprm",
    "dof_armature",
    "dof_frictionloss",
    "dof_damping",
    "jnt_stiffness",
    "qpos_spring",
)
# A solver that stops at its limit still gives an answer, as on the CPU. All else loses a contact.
_SPOILING = int(mjw.OverflowType.ALL) & ~int(
    mjw.OverflowType.ITERATIONS | mjw.OverflowType.LS_ITERATIONS
)


class Worlds:
    """Runs on torch's GPU if it has one, and else on Warp's CPU mode.

    Controls are the floating gripper's eight. The model has a spring in its wrist in place of an
    actuator, so their quaternion sets where that spring rests.

    Tensors share Warp's memory. Warp's stream is a blocking one, so CUDA itself keeps its work in
    order with that of torch's default stream, and the host waits for neither.
    """

    def __init__(self, model: mujoco.MjModel, n: int, steps: int) -> None:
        """`steps` is the number of physics steps in one `roll`."""
        wp.config.log_level = max(wp.config.log_level, wp.LOG_WARNING)
        with wp.ScopedDevice(device_name()):
            self._model = mjw.put_model(model, batch_sizes=dict.fromkeys(_OWN, n))
            self._model.opt.warn_overflow = 0  # Kernels would print. `spoiled` tells instead.
            rows = 3 * CONTACTS + _OTHER_ROWS
            self._data = mjw.make_data(model, nworld=n, nconmax=CONTACTS, njmax=rows)
            sizes = model.nu, model.nq, model.nsensordata
            self._buffers = [wp.zeros((steps, n, size), dtype=float) for size in sizes]
            mjw.step(self._model, self._data)  # What Warp sets up once must not be in a graph.
            self._rolling = _captured(lambda: self._run(mjw.step, steps))
            self._sensing = _captured(lambda: self._run(mjw.forward, 1))

        self._pushes, self._rests, self._trace = map(wp.to_torch, self._buffers)
        self._overflow: torch.Tensor = wp.to_torch(self._data.overflow)
        self.model = {name: wp.to_torch(getattr(self._model, name)) for name in _OWN}
        self.data = {name: wp.to_torch(getattr(self._data, name)) for name in STATE}
        self.data["ctrl"] = self._trace.new_zeros(n, 8)
        self._rests[:] = self.model["qpos_spring"]
        self._wrist = int(model.joint("wrist").qposadr[0])

    def roll(self, controls: torch.Tensor) -> torch.Tensor:
        """Take a step per (n, steps, 8) control, and return a view of the sensors at each."""
        self.data["ctrl"].copy_(controls[:, -1])
        self._overflow.zero_()
        return self._launch(self._rolling, controls.transpose(0, 1)).transpose(0, 1)

    def spoiled(self) -> torch.Tensor:
        """Return the mask of worlds whose last `roll` ran out of room, or out of finite numbers."""
        return (self._overflow & _SPOILING) != 0

    def sense(self) -> torch.Tensor:
        """Return a view of the sensors in the present state."""
        return self._launch(self._sensing, self.data["ctrl"])[0]

    def _launch(self, graph: Any, controls: torch.Tensor) -> torch.Tensor:
        self._pushes[..., :3], self._pushes[..., 3:] = controls[..., :3], controls[..., 7:]
        self._rests[..., self._wrist : self._wrist + 4] = controls[..., 3:7]
        wp.capture_launch(graph)
        return self._trace

    def _run(self, work: Callable[[Any, Any], None], steps: int) -> None:
        pushes, rests, trace = self._buffers
        for step in range(steps):
            wp.copy(self._data.ctrl, pushes[step])
            wp.copy(self._model.qpos_spring, rests[step])
            work(self._model, self._data)
            wp.copy(trace[step], self._data.sensordata)


def _captured(work: Callable[[], None]) -> Any:
    """Return the graph of `work`, without doing it."""
    with wp.ScopedCapture() as capture:
        work()
    return capture.graph

"""The MuJoCo model: a table, a task's parts, and a gripper on its mount."""

import mujoco

from copilot_core.geometry import rotate
from copilot_core.robot.dynamics import FINGER_SPEED
from copilot_core.task import Task
from copilot_core.task.cell_frame import CellFrame
from sim_training.world.assembly import DECOR, FINGER, TABLE, Parts
from sim_training.world.mounts import Mount
from sim_training.world.resistance import add_tendon
from sim_training.world.shapes import HIDDEN

PHYSICS_RATE = 150
STROKE = 0.04  # m that each finger travels
XYZW, WXYZ = [1, 2, 3, 0], [3, 0, 1, 2]  # from MuJoCo's order of a quaternion, and to it
WRENCH = slice(14, 20)  # of the sensors
TABLE_COLOUR = (0.3, 0.36, 0.46, 1)  # in pictures: dark, so that fingers and parts stand out


def _bits(bits: dict[str, int]) -> str:
    return " ".join(f'{key}="{value}"' for key, value in bits.items())


def _finger(name: str, side: int, force: float, speed: float) -> str:
    return f"""
      <body name="{name}" gravcomp="1">
        <inertial pos="0 0 0" mass="0.02" diaginertia="2e-6 2e-6 2e-6"/>
        <joint name="{name}" type="slide" axis="0 {side} 0" range="0 {STROKE}"
               armature="0.1" damping="{force / speed}"/>
        <geom type="box" size="0.008 0.003 0.008" pos="0 {side * 0.003} 0" friction="1 0 0"
              priority="2" rgba="0.12 0.12 0.14 1" {_bits(FINGER)}/>
        <geom type="box" size="0.008 0.004 0.024" pos="0 {side * 0.009} -0.022"
              rgba="0.9 0.9 0.92 1" {_bits(DECOR)}/>
      </body>"""


def _turn_room(spec: mujoco.MjSpec, frame: CellFrame) -> None:
    """Put gravity, light and table where the cell has them. Its own z = 0 is then a board."""
    spec.option.gravity = spec.option.gravity[2] * frame.up
    position, orientation = frame.base.position[0], frame.base.orientation[0]
    light, board = spec.lights[0], spec.worldbody.geoms[0]
    light.pos, light.dir = position + rotate(orientation, light.pos), rotate(orientation, light.dir)
    looks = {"type": board.type, "size": board.size, "rgba": board.rgba}
    spec.worldbody.add_geom(pos=position, quat=orientation[WXYZ], **looks, **TABLE)
    board.group = HIDDEN


def build_model(
    task: Task, parts: Parts, mount: Mount, finger_speed: float = FINGER_SPEED
) -> mujoco.MjModel:
    """Return the scene. Its controls are the mount's, and then the fingers' travel."""
    force = task.grasp.force
    # The other integrators let damped fingers drop the part at this step, and a pyramidal cone
    # or a small impratio lets it creep through them.
    spec = mujoco.MjSpec.from_string(f"""
    <mujoco>
      <option timestep="{1 / PHYSICS_RATE}" integrator="discrete" cone="elliptic" impratio="100">
        <flag midphase="disable" island="disable"/>
      </option>
      <size memory="2M" nuserdata="{mount.memory}"/>
      <default>
        <geom solref="0.007 1" solimp="0.98 0.999 0.0002"/>
        <equality solref="0.007 1" solimp="0.98 0.999 0.0002"/>
      </default>
      <worldbody>
        <light pos="1 -0.5 1.5" dir="-0.35 0.35 -1" directional="true"/>
        <geom type="plane" size="1.5 1.5 0.1" rgba="0.78 0.8 0.82 1" {_bits(TABLE)}/>
        <body name="fixed" mocap="true"/>
        {mount.opening}
          <body name="tool" gravcomp="1">
            <inertial pos="0 0 0" mass="0.06" diaginertia="2e-5 2e-5 2e-5"/>
            <site name="tool" group="4"/>
            <geom type="box" size="0.018 0.056 0.02" pos="0 0 -0.066" rgba="0.9 0.9 0.92 1"
                  {_bits(DECOR)}/>
            {_finger("left", 1, force, finger_speed)}{_finger("right", -1, force, finger_speed)}
          </body>
        {mount.closing}
        <body name="held"><freejoint name="held"/></body>
      </worldbody>
      <equality><joint joint1="left" joint2="right"/></equality>
      <actuator>
        {mount.actuators}
        <position joint="left" kp="{2 * force / 0.002}" forcerange="{-2 * force} {2 * force}"/>
      </actuator>
      <sensor>
        <framepos objtype="site" objname="tool"/><framequat objtype="site" objname="tool"/>
        <framepos objtype="xbody" objname="held"/><framequat objtype="xbody" objname="held"/>
        <force site="tool"/><torque site="tool"/><jointpos joint="left"/>
      </sensor>
    </mujoco>""")
    parts.build(spec, spec.body("fixed"), spec.body("held"))
    if task.parts.resistance:
        add_tendon(spec, spec.body("fixed"), spec.body("held"))
    if (frame := CellFrame.of(task)).moved:
        _turn_room(spec, frame)
    return spec.compile()

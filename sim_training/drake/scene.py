"""The floating gripper, the table and a task's parts, as one Drake diagram."""

from itertools import product
from typing import Any

import numpy as np
from manifold3d import Manifold
from pydrake import all as drake
from scipy.spatial import KDTree

from copilot_core.robot import RobotProfile
from copilot_core.robot.dynamics import FINGER_SPEED
from copilot_core.task.cell_frame import CellFrame
from copilot_core.task.own_parts.meshes import arrays_of, between, bounds
from sim_training.drake.solids import Body, Rod, solids_of
from sim_training.world.actuation import GRAVITY
from sim_training.world.assembly import Parts
from sim_training.world.own_parts.holder import holder_depth, holder_pose
from sim_training.world.scene import STROKE

RATE = 300  # Hz
_RUBBER, _WOOD = 1e7, 1e8  # Pa
_DISSIPATION = 10.0  # s/m
_RESOLUTION = 0.3  # of a cylinder's radius
_SLIVER = 2e-10  # m^2. Drake refuses to touch a triangle of half that.
_NEAREST = 5e-5  # m
_ROUGH = 1e3  # Two frictions combine as 2 a b / (a + b), which with this one is twice the other.
_LINING, _SQUEEZE, _LINING_FRICTION = 0.005, 0.0002, 0.1  # m thick, m, and a coefficient
_FLIPPED = drake.RigidTransform(drake.RotationMatrix.MakeXRotation(np.pi))


def _at(position: Any) -> Any:
    return drake.RigidTransform(np.array(position, float))


def _mesh(solid: Manifold) -> Any:
    vertices, triangles = arrays_of(solid.simplify(1e-6))
    a, b, c = vertices[triangles].swapaxes(0, 1)
    triangles = triangles[np.linalg.norm(np.cross(b - a, c - a), axis=1) > _SLIVER]
    lines = [f"v {x} {y} {z}" for x, y, z in vertices.tolist()]
    lines += [f"f {a} {b} {c}" for a, b, c in (triangles + 1).tolist()]
    return drake.InMemoryMesh(mesh_file=drake.MemoryFile("\n".join(lines), ".obj", "solid"))


def _convex(solid: Manifold) -> Any:
    """Return a hull with no two corners so near that a face between them would be a sliver."""
    corners = arrays_of(solid)[0]
    twins = KDTree(corners).query_pairs(_NEAREST, output_type="ndarray")[:, 1]
    return drake.Convex(np.delete(corners, twins, axis=0).T.copy(), "piece")


class Scene:
    """The hand has the joints x, y, z, roll, pitch and yaw, and points down at zero angles."""

    def __init__(self, parts: Parts, robot: RobotProfile, friction: float) -> None:
        """`friction` is the coefficient between the two parts."""
        builder, self._count = drake.DiagramBuilder(), 0
        config = drake.MultibodyPlantConfig(
            time_step=1 / RATE,
            discrete_contact_approximation="lagged",  # "sap" ejects a peg, and "similar" chatters.
            contact_model="hydroelastic",
        )
        self.plant, self._graph = plant, _ = drake.AddMultibodyPlant(config, builder)
        task, solids = parts.task, solids_of(parts)
        plant.mutable_gravity_field().set_gravity_vector(-GRAVITY * CellFrame.of(task).up)
        self._add_gripper(robot, task.grasp.force)

        inertia = drake.CalcSpatialInertia(drake.Mesh(_mesh(solids.whole)), task.parts.density)
        self.held = plant.AddRigidBody("held", drake.default_model_instance(), inertia)
        self._add_body(self.held, solids.held, _ROUGH, solids.modulus)
        fixed = plant.AddRigidBody("fixed", drake.default_model_instance())
        self.seat = plant.AddFrame(
            drake.FixedOffsetFrame("seat", plant.world_frame(), _at([0] * 3))
        )
        plant.WeldFrames(self.seat, fixed.body_frame())
        self._add_body(fixed, solids.fixed, friction, solids.modulus)
        if task.layout.holder:
            self._add_holder(fixed, parts, solids.whole, GRAVITY * inertia.get_mass())
        table = plant.world_body()
        self._add(table, drake.Box(2, 2, 0.02), _at([0.5, 0, -0.01]), friction, _WOOD)

        self.wheels, self._bearings = [], plant.AddModelInstance("wheels")
        for number, (x, solid) in enumerate(solids.wheels):
            turning = drake.SpatialInertia.SolidSphereWithMass(0.1, 0.05)
            wheel = plant.AddRigidBody(f"wheel{number}", self._bearings, turning)
            axle = drake.FixedOffsetFrame(f"axle{number}", fixed, _at([x, 0, -task.parts.depth]))
            joint = drake.RevoluteJoint(
                wheel.name(), plant.AddFrame(axle), wheel.body_frame(), [0, 0, 1]
            )
            self.wheels.append(plant.AddJoint(joint))
            # Dry friction is a brake that saturates.
            self._drive(
                self.wheels[-1], 0.0, 1e3 * solids.bearing_friction, solids.bearing_friction
            )
            self._add_body(wheel, solid, friction, solids.modulus)
        plant.Finalize()
        self.diagram = builder.Build()

    def new_simulator(self) -> tuple[Any, Any]:
        """Return a simulator of one scene, and its plant's context."""
        simulator = drake.Simulator(self.diagram)
        context = self.plant.GetMyMutableContextFromRoot(simulator.get_mutable_context())
        if self.wheels:
            port = self.plant.get_desired_state_input_port(self._bearings)
            port.FixValue(context, np.zeros(2 * len(self.wheels)))
        return simulator, context

    def _add_gripper(self, robot: RobotProfile, force: float) -> None:
        plant, gains = self.plant, robot.measured
        self.gripper = gripper = plant.AddModelInstance("gripper")
        plant.set_gravity_enabled(gripper, False)
        frame, self.springs = plant.world_frame(), []
        for number, name in enumerate(("x", "y", "z", "roll", "pitch", "yaw")):
            # A sphere of this radius has the inertia of 0.01 kg m^2.
            mass = robot.moved_mass if name == "yaw" else 1e-6
            inertia = drake.SpatialInertia.SolidSphereWithMass(
                mass, (0.025 / robot.moved_mass) ** 0.5
            )
            link = plant.AddRigidBody(f"{name} link", gripper, inertia)
            kind = drake.PrismaticJoint if number < 3 else drake.RevoluteJoint
            joint = plant.AddJoint(kind(name, frame, link.body_frame(), np.eye(3)[number % 3]))
            linear, angular = (
                (gains.stiffness, gains.damping),
                (gains.angular_stiffness, gains.angular_damping),
            )
            self.springs.append(self._drive(joint, *(linear if number < 3 else angular)))
            frame = link.body_frame()
        tool, fingers = plant.AddFrame(drake.FixedOffsetFrame("tool", frame, _FLIPPED)), []
        for name, side in (("left", 1), ("right", -1)):
            finger = plant.AddRigidBody(
                name, gripper, drake.SpatialInertia.SolidSphereWithMass(0.02, 0.01)
            )
            slide = drake.PrismaticJoint(
                name, tool, finger.body_frame(), [0, side, 0], 0, STROKE, force / FINGER_SPEED
            )
            fingers.append(plant.AddJoint(slide))
            self._add(
                finger, drake.Box(0.016, 0.006, 0.016), _at([0, side * 0.003, 0]), 1.0, _RUBBER
            )
        self._drive(fingers[0], 2 * force / 0.002, 0.0, 2 * force)
        plant.AddCouplerConstraint(*fingers, 1.0)

    def _drive(self, joint: Any, stiffness: float, damping: float, most: float = np.inf) -> Any:
        actuator = self.plant.AddJointActuator(joint.name(), joint, most)
        actuator.set_controller_gains(drake.PdControllerGains(p=stiffness, d=damping))
        return actuator

    def _add_holder(self, fixed: Any, parts: Parts, whole: Manifold, weight: float) -> None:
        """Add four pads, which together hold four times the part's weight by friction."""
        foot = bounds(between(whole, 0, holder_depth(parts.task)))
        centre, size = (
            holder_pose(parts.task, parts).position[0] + foot.mean(0),
            np.ptp(foot, axis=0),
        )
        pressing = max(weight / _LINING_FRICTION, 1.0)
        for axis, side in product((0, 1), (-1, 1)):
            across = np.eye(3)[axis]
            pad = size * (1 - across) + _LINING * across
            modulus = pressing * _LINING / (2 * _SQUEEZE * np.prod(size[across == 0]))
            place = centre + side * across * ((size[axis] + _LINING) / 2 - _SQUEEZE)
            self._add(fixed, drake.Box(*pad), _at(place), _LINING_FRICTION, modulus)

    def _add_body(self, body: Any, solids: Body, friction: float, modulus: float) -> None:
        if solids.rigid:
            self._add(body, drake.Mesh(_mesh(solids.rigid)), _at([0] * 3), friction, None)
        for solid in solids.compliant:
            if isinstance(solid, Rod):
                shape = drake.Cylinder(solid.radius, solid.top - solid.bottom)
                place = _at([solid.x, 0, (solid.top + solid.bottom) / 2])
                self._add(body, shape, place, friction, modulus, _RESOLUTION * solid.radius)
            else:
                self._add(body, _convex(solid), _at([0] * 3), friction, modulus)

    def _add(
        self,
        body: Any,
        shape: Any,
        place: Any,
        friction: float,
        modulus: float | None,
        size: float = 1.0,
    ) -> None:
        """Add a solid that has that friction against the held part. With no modulus it is rigid."""
        properties = drake.ProximityProperties()
        rubbing = drake.CoulombFriction(friction / 2, friction / 2)
        drake.AddContactMaterial(_DISSIPATION, None, rubbing, properties)
        if modulus:
            drake.AddCompliantHydroelasticProperties(size, modulus, properties)
        else:
            drake.AddRigidHydroelasticProperties(properties)
        self._count += 1
        self.plant.RegisterCollisionGeometry(body, place, shape, f"solid{self._count}", properties)

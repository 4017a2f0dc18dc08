"""The copilot `any` in robosuite's square nut assembly. docs/python.md says how to install it.

The operator is a script that misjudges the peg anew at each try, pushes, and lifts if it is stuck.
The lines that the copilot needs are marked. Arguments: the attempts, and the misjudgement in mm.
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import robosuite
from robosuite.controllers import load_composite_controller_config
from robosuite.utils.placement_samplers import UniformRandomSampler
from scipy.spatial.transform import Rotation

import teleop_copilot

RATE, TRIES = 20, 3  # Hz, and tries at the peg
# m on each axis. The nut has 6.5 mm to spare on a side.
MISJUDGEMENT = float(sys.argv[2]) / 1000 if len(sys.argv) > 2 else 0.014
DOWN = Rotation.from_euler("xyz", [np.pi, 0, np.pi / 2])


def make(seed: int) -> Any:
    """Return the stock task, with a Panda that takes absolute poses."""
    controller = load_composite_controller_config(robot="Panda")
    controller["body_parts"]["right"] |= {"input_type": "absolute", "input_ref_frame": "world"}
    return robosuite.make(
        "NutAssemblySquare",
        robots="Panda",
        controller_configs=controller,
        placement_initializer=UniformRandomSampler(
            "nuts",
            x_range=(-0.11, -0.1),
            y_range=(0.11, 0.2),
            ensure_valid_placement=False,  # The other nut is taken away.
            rotation=np.pi,
            ensure_object_boundary_in_range=False,
            reference_pos=(0, 0, 0.82),
            z_offset=0.02,
            rng=np.random.default_rng(seed),
        ),
        has_offscreen_renderer=False,
        use_camera_obs=False,
        ignore_done=True,
        control_freq=RATE,
        seed=seed,
    )


def measure(env: Any) -> tuple[Any, Any]:
    """Return the fingertips' pose, and the wrench on them in world axes."""
    data, robot = env.sim.data, env.robots[0]
    tips, sensor = "gripper0_right_grip_site", "gripper0_right_ft_frame"
    position, axes = data.get_site_xpos(tips), data.get_site_xmat(sensor)
    force, torque = -axes @ robot.ee_force["right"], -axes @ robot.ee_torque["right"]
    torque += np.cross(data.get_site_xpos(sensor) - position, force)
    turn = Rotation.from_matrix(data.get_site_xmat(tips)).as_quat()
    return np.append(position, turn), np.append(force, torque)


def operator(env: Any, rng: np.random.Generator) -> Iterator[tuple[Any, float]]:
    """Yield the commanded position and gripper, at each step."""
    data, hand = env.sim.data, measure(env)[0][:3]

    def move(goal: Any, speed: float, gripper: float, rest: float) -> Iterator[tuple[Any, float]]:
        nonlocal hand
        steps = int(np.linalg.norm(goal - hand) / speed * RATE) + 1
        path, hand = [*np.linspace(hand, goal, steps), *[goal] * int(rest * RATE)], goal
        yield from ((position, gripper) for position in path)

    def above(point: Any, height: float) -> Any:
        return np.array([point[0], point[1], height])

    yield from move(above(data.get_site_xpos("SquareNut_handle_site"), 0.9), 0.25, 1, 0.4)
    yield from move(data.get_site_xpos("SquareNut_handle_site").copy(), 0.15, 1, 0.4)
    yield from move(hand, 1, 0, 0.5)
    yield from move(above(hand, 0.985), 0.2, 0, 0.2)
    for miss in rng.normal(0, MISJUDGEMENT, (TRIES, 3)):
        gap = data.get_body_xpos("peg1") - data.get_body_xpos("SquareNut_main")
        yield from move(above(hand + gap + miss, 0.975), 0.2, 0, 0.4)
        yield from move(above(hand, 0.92), 0.03, 0, 0)
        if data.get_body_xpos("SquareNut_main")[2] < 0.94:
            yield from move(above(hand, 0.85), 0.1, 0, 0.2)
            yield from move(hand, 1, 1, 0.3)
            yield from move(above(hand, 0.95), 0.2, 1, 0.3)
            return
        yield from move(above(hand, 0.985), 0.1, 0, 0.2)


def attempt(seed: int, gain: float) -> bool:
    """Return whether robosuite calls the attempt a success."""
    env = make(seed)
    env.reset()
    copilot = teleop_copilot.Copilot("any", stiffness=1000, damping=160, gain=gain)  # copilot
    for position, gripper in operator(env, np.random.default_rng(seed)):
        command = np.append(position, DOWN.as_quat())
        pose, wrench = measure(env)  # copilot
        command, _ = copilot.step(command, pose, wrench, gripper, time=env.cur_time)  # copilot
        turn = Rotation.from_quat(command[3:]).as_rotvec()
        env.step(np.array([*command[:3], *turn, 1 - 2 * gripper]))
    return bool(env._check_success())


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if len(sys.argv) > 1 else 30)
    ways = {"without": 0.0, "with": 1.0}
    counts = {way: sum(attempt(seed, gain) for seed in seeds) for way, gain in ways.items()}
    print(json.dumps({"attempts": len(seeds), "successes": counts}))

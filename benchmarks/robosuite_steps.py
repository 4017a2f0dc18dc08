"""Steps robosuite's round nut assembly, and prints JSON. `usual_way.py` runs it, in its own Python.

It waits for a line on standard input after warming up, so that several copies start together.
"""

import json
import sys
import time

import mujoco
import numpy as np
import robosuite

_WARM_UP = 20  # steps, in which numba compiles the controller


def main(seconds: float, seed: int) -> None:
    """Step a Panda under its default controller, with small random actions and no pictures."""
    blind = {"has_renderer": False, "has_offscreen_renderer": False, "use_camera_obs": False}
    env = robosuite.make("NutAssemblyRound", robots="Panda", ignore_done=True, seed=seed, **blind)
    rng = np.random.default_rng(seed)
    env.reset()

    def step() -> None:
        env.step(0.3 * rng.uniform(*env.action_spec))

    for _ in range(_WARM_UP):
        step()
    print("ready", flush=True)
    sys.stdin.readline()
    began, steps = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - began) < seconds:
        step()
        steps += 1
    report = {
        "steps_per_second": steps / elapsed,
        "control_rate": env.control_freq,
        "substeps": round(env.control_timestep / env.model_timestep),
        "versions": f"robosuite {robosuite.__version__}, MuJoCo {mujoco.__version__}",
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main(float(sys.argv[1]), int(sys.argv[2]))

"""Jobs for a cluster, and a driver that sends them: `python -m support.jobs ADDRESS FOLDER`."""

import json
import os
import sys
import time
from pathlib import Path

from copilot_cli.printing import say
from copilot_core.errors import UserError
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from sim_training.evaluation.trials import run_trials
from sim_training.fan_out import spread_over
from sim_training.rig import Setup
from surrogate.pilots import find_pilots


def trial_jobs(folder, threads):
    setup = Setup(load_task("peg"), load_robot("gripper"), threads=threads)
    (pilot,) = find_pilots("demonstrator", setup.task).values()
    return [(setup, pilot, seed, Path(folder)) for seed in range(3)]


def trials(setup, pilot, seed, folder):
    """Run trials. The node `doomed` never finishes, and the head's wait until it has begun."""
    if os.environ.get("NODE") == "doomed":
        (folder / "begun").write_text(str(seed))
        time.sleep(600)
    while os.environ.get("NODE") and not (folder / "begun").exists():
        time.sleep(0.05)
    ended = run_trials(setup, pilot, None, 2, seed)
    return {"threads": setup.threads, "trials": [column.tolist() for column in ended]}


def refuse():
    raise UserError("the part is bent: straighten it.")


if __name__ == "__main__":
    from support import jobs  # so that the nodes find the functions by name

    with spread_over(sys.argv[1], say) as spread:
        results = list(spread(jobs.trials, trial_jobs(sys.argv[2], threads=2)))
        while all(node["Alive"] for node in sys.modules["ray"].nodes()):
            time.sleep(0.05)
        try:
            list(spread(jobs.refuse, [()]))
        except UserError as error:
            print(json.dumps({"results": results, "refusal": str(error)}))

"""Table II: policies that learned from unassisted demonstrations, and from assisted ones."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import Any

from copilot_core.bundle import Copilot
from copilot_core.diffusion.policy import Policy
from copilot_core.errors import UserError
from copilot_core.files.outputs import whole_folder
from copilot_core.policies import OwnPolicy
from copilot_data.bags.bag import Bag, find_bags
from copilot_data.mapping.topic_map import load_map
from sim_training.augmentation.trial_bags import CameraSetup, TrialLog
from sim_training.experiments.pilots import EPOCH
from sim_training.experiments.stages import Stage
from sim_training.experiments.tables import share, table, with_interval
from sim_training.experiments.task_folder import TaskFolder, write_json
from sim_training.imitation.dataset import read_demonstrations
from sim_training.imitation.imitate import imitate
from sim_training.imitation.recipe import load_recipe
from sim_training.imitation.rollouts import roll_out
from sim_training.rig import Rig
from sim_training.world.opengl import require_opengl
from sim_training.world.views import Views

DATA = {
    "unassisted": "unassisted",
    "same_attempts": "assisted, as many attempts",
    "same_successes": "assisted, as many successes",
}
_CAMERAS = ("wrist",)
_PAPER = {  # grasps and insertions out of 20, from images, on a real robot
    "unassisted": ((7, 1), (6, 0)),  # one policy for each way of matching
    "same_attempts": ((18, 11),),
    "same_successes": ((19, 9),),
}


def stages(lab: TaskFolder) -> dict[str, Stage]:
    """Return a stage for each policy, by the name under which `report` gets its figures."""
    ways = [lab.stage(f"attempts/{way}", _record, way) for way in ("unassisted", "assisted")]
    senses = ["state", *["images"] * (lab.task in lab.size.from_images)]
    found = {}
    for name in map(".".join, product(senses, DATA)):
        learned = lab.stage(f"policies/{name}", _learn, name, needs=ways)
        found[name] = lab.stage(f"table2/{name}.json", _judge, name, needs=[learned])
    return found


def _record(lab: TaskFolder, way: str, out: Path) -> None:
    """Write the held-out operators' attempts as bags. Both conditions get the same scenes."""
    setup, film, n = lab.setup, None, lab.size.attempts
    copilot = Copilot(lab.task) if way == "assisted" else None
    log = TrialLog(Rig(setup, lab.family("held_out"), n, lab.draw("attempts")), copilot).run()
    labels = {
        "device": "sim",
        "copilot": lab.task if copilot else "",
        "gain": str(float(bool(copilot))),
    }
    with ExitStack() as stack:
        if lab.task in lab.size.from_images:
            require_opengl()
            size = load_recipe(lab.size.imitation).vision.size
            film = CameraSetup(
                stack.enter_context(Views(setup.task, setup.robot, size)), list(_CAMERAS)
            )
        folder = stack.enter_context(whole_folder(out))
        for trial in range(n):
            log.write(trial, folder, EPOCH, labels, film)


def _learn(lab: TaskFolder, name: str, out: Path) -> None:
    senses, data = name.split(".")
    plain, assisted = (_successes(lab, way) for way in ("unassisted", "assisted"))
    bags = {"unassisted": plain, "same_attempts": assisted}.get(data, assisted[: len(plain)])
    recipe, cameras = load_recipe(lab.size.imitation), _CAMERAS if senses == "images" else ()
    shown = read_demonstrations(bags, load_map(None), cameras, recipe.vision.size)
    imitate(shown, lab.setup.task, recipe, out, cameras=cameras, seed=lab.seed)


def _successes(lab: TaskFolder, way: str) -> list[Bag]:
    bags = map(Bag, find_bags(lab.folder / "attempts" / way))
    if not (found := [bag for bag in bags if bag.labels["outcome"] == "success"]):
        raise UserError(f"no {way} attempt at the {lab.task} succeeded: give a --size with more.")
    return found


def _judge(lab: TaskFolder, name: str, out: Path) -> None:
    policy = Policy(lab.folder / "policies" / name)
    figures = roll_out(lab.setup, OwnPolicy(policy), lab.size.policy_trials, lab.draw("rollouts"))
    write_json(out, figures | {"episodes": policy.manifest.training["episodes"]})


def report(figures: dict[str, dict[str, Any]]) -> Iterator[str]:
    """Yield the table, given each task's policies."""
    rows = []
    for task, cells in figures.items():
        for name, cell in cells.items():
            senses, data = name.split(".")
            plain = cells[f"{senses}.unassisted"]["success"]
            ratio = f"{cell['success'] / plain:.1f}" if plain and data != "unassisted" else "-"
            shares = (with_interval(cell["grasp"]), with_interval(cell))
            rows.append([task, senses, DATA[data], cell["episodes"], *shares, ratio])
    title = f"Table II: {cell['trials']} rollouts of each policy [95 % interval]"
    head = ["task", "from", "demonstrations", "episodes", "grasp", "success", "times unassisted"]
    yield table(title, head, rows)
    published = [
        [
            DATA[data],
            *(" and ".join(share(n / 20) for n in each) for each in zip(*runs, strict=True)),
        ]
        for data, runs in _PAPER.items()
    ]
    title = "Table II as published: from images, on a real robot, 20 rollouts of each policy"
    yield table(title, ["demonstrations", "grasp", "success"], published)

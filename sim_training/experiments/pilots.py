"""The pilots of Table I, and the recording and the policies that they come from."""

from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from copilot_core.bundle import Copilot
from copilot_core.diffusion.policy import Policy
from copilot_core.errors import UserError
from copilot_core.files.outputs import whole_folder
from copilot_core.pilot import PilotFactory
from copilot_core.policies import OwnPolicy
from copilot_data.episodes.episode import load_episodes
from sim_training.augmentation.trial_bags import TrialLog
from sim_training.experiments.task_folder import TaskFolder
from sim_training.imitation.imitate import imitate
from sim_training.imitation.pilot import PolicyPilot
from sim_training.imitation.recipe import load_recipe
from sim_training.imitation.sim_demonstrations import watch
from sim_training.pilots import replay_pilot
from sim_training.rig import Rig, Setup
from surrogate.impaired import IMPAIRMENTS
from surrogate.knn.fit import fit
from surrogate.knn.model import SURROGATE_FOLDER, load_surrogate
from surrogate.knn.pilot import KnnPilot

PILOTS = {
    "laggy": "Laggy",
    "noisy": "Noisy",
    "expert": "Expert",
    "bc": "BC",
    "knn": "kNN",
    "replay": "Replay",
    "held_out": "held-out",
}
BAGS, SURROGATE, OURS = "demonstrations", "surrogate", "copilots/ours"
EPOCH = 10**18  # ns: where the stamps of simulated bags begin
_BATCH = 500  # trials stepped together
_SHORTEST = 6.0  # s, about, of a demonstration


def record(lab: TaskFolder, out: Path) -> None:
    """Write bags of the simulated demonstrator, failures and all, until the time is used up."""
    left, n = lab.size.recorded_seconds, int(lab.size.recorded_seconds / _SHORTEST)
    with whole_folder(out) as folder:
        for batch in count():
            rig = Rig(lab.setup, lab.family("demonstrator"), n, lab.draw(f"recording {batch}"))
            log = TrialLog(rig).run()
            for trial in range(n):
                if (left := left - log.seconds(trial)) < 0:
                    return
                log.write(trial, folder, EPOCH, {"operator": "demonstrator", "device": "sim"})


def fit_surrogate(lab: TaskFolder, out: Path) -> None:
    """Fit the kNN model to those bags."""
    surrogate = fit(load_episodes(lab.folder / BAGS), measure=False)
    with whole_folder(out) as folder:
        surrogate.save(folder)


def clone(lab: TaskFolder, name: str, out: Path) -> None:
    """Train `bc` on the bags as replayed in new scenes, or `expert` on kNN with our copilot."""
    setup, driver = pilot(lab, "replay" if name == "bc" else "knn")
    copilot = None if name == "bc" else Copilot(lab.folder / OURS)
    batches = np.array_split(np.arange(lab.size.rollouts), -(-lab.size.rollouts // _BATCH))
    shown = [
        demonstration
        for i, batch in enumerate(batches)
        for demonstration in watch(setup, driver, copilot, len(batch), lab.draw(f"{name} {i}"))
    ]
    if not shown:
        raise UserError(f"no rollout for the {name} policy succeeded: give a larger --size.")
    recipe = load_recipe(lab.size.imitation)
    imitate(shown, setup.task, recipe, out, true_poses=True, seed=lab.seed)


def pilot(lab: TaskFolder, name: str) -> tuple[Setup, PilotFactory]:
    """Return one of `PILOTS`, and the scenes that it starts from."""
    setup = lab.setup
    if name == "held_out":
        return setup, lab.family(name)
    if name == "knn":  # Training calibrates it.
        surrogate = load_surrogate(lab.folder / OURS / SURROGATE_FOLDER)
        return replace(setup, starts=surrogate.starts), partial(KnnPilot, surrogate)
    if name == "replay":
        return setup, replay_pilot(lab.folder / BAGS)
    policy = Policy(lab.folder / "policies" / ("bc" if name == "bc" else "expert"))
    driver: PilotFactory = partial(PolicyPilot, OwnPolicy(policy))
    impaired = IMPAIRMENTS.get(name)
    return setup, partial(impaired, driver) if impaired else driver

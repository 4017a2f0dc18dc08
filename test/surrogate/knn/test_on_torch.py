"""The surrogate is one code, which gives the same in torch's single precision as in NumPy."""

import numpy as np
import pytest
import torch

from copilot_core.arrays import HOST, to_numpy, upload, zeros
from copilot_core.bundle import Copilot
from copilot_core.geometry import Pose
from copilot_core.pilot import View
from copilot_core.robot import load_robot
from sim_training.gpu.draws import Draws
from sim_training.rig import Rig, Setup
from surrogate.knn.model import SURROGATE_FOLDER, load_surrogate
from surrogate.knn.pilot import KnnPilot
from surrogate.knn.search import Knn

LIKE = torch.zeros(0)


@pytest.fixture(scope="module")
def peg():
    copilot = Copilot("peg")
    return copilot.manifest.task, load_surrogate(copilot.folder / SURROGATE_FOLDER)


class Loaded:
    """Dice that give each pilot the same, however many pilots throw them."""

    def __init__(self, like):
        self._like = like

    def standard_normal(self, size):
        return zeros(size, self._like) + 0.1

    random = gumbel = standard_normal

    def integers(self, low, high, size, endpoint):
        return zeros(size, self._like, int) + low + 1


@pytest.mark.parametrize("operators", [1, 2])
def test_the_sweep_finds_what_the_tree_finds(peg, operators):
    steps, weights = peg[1].steps, peg[1].manifest.weights
    owners = np.arange(len(steps.state)) * operators // len(steps.state)
    queries = steps.state[::40] + np.random.default_rng(0).normal(0, 0.001, steps.state[::40].shape)
    whose = np.arange(len(queries)) % operators
    index, chance = Knn(steps, weights, HOST, owners).neighbours(queries, whose)
    found = Knn(steps, weights, LIKE, owners).neighbours(upload(queries, LIKE), upload(whose, LIKE))
    assert np.mean(to_numpy(found[0]) == index) > 0.99
    np.testing.assert_allclose(found[1], chance, atol=1e-3)


def test_the_pilot_gives_the_same_commands_through_a_pick_and_a_carry(peg):
    task, surrogate = peg
    setup = Setup(task, load_robot("gripper"), starts=surrogate.starts, threads=1)
    rig = Rig(setup, lambda task, n, _: KnnPilot(surrogate, task, n, Loaded(HOST), 0.001), 4, 0)
    twin = KnnPilot(surrogate, task, 4, Loaded(LIKE), 0.001)

    def sent(value):
        return Pose(*map(sent, value)) if isinstance(value, Pose) else upload(value, LIKE)

    twin.reset(torch.ones(4, dtype=bool), View(*map(sent, rig.view())))
    gaps = []
    for _ in range(80):
        command = twin.act(View(*map(sent, rig.view())))
        rig.step()
        ours, theirs = (np.hstack([*c.pose, c.gripper]) for c in (rig.command, command))
        gaps.append(abs(ours - theirs).max(axis=1))
    assert (rig.cell.truth.held.position[:, 2] > 0.005).any()
    assert np.median(np.max(gaps, axis=0)) < 1e-5  # A tie may send one pilot another way.


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("random", {}),
        ("uniform", {"low": -1, "high": 3}),
        ("standard_normal", {}),
        ("gumbel", {}),
        ("integers", {"low": 2}),
        ("integers", {"low": 3, "high": 8, "endpoint": True}),
    ],
)
def test_draws_are_distributed_as_numpy_s_and_come_from_the_seed(method, arguments):
    def drawn(source):
        return getattr(source, method)(**arguments, size=(100, 1000))

    ours, again, other = (drawn(Draws(np.random.default_rng(s), LIKE)) for s in (0, 0, 1))
    assert ours.equal(again) and not ours.equal(other)
    shares, expected = [0.05, 0.3, 0.6, 0.95], drawn(np.random.default_rng(0))
    np.testing.assert_allclose(np.quantile(ours, shares), np.quantile(expected, shares), atol=0.06)

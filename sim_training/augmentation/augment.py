"""Many demonstrations from a few: retraced in new scenes, and kept if they succeed."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from copilot_core.bundle import Copilot
from copilot_core.intervals import share_summary
from copilot_data.bags.writing.episode_store import Claim
from copilot_data.bags.writing.new_bags import NewBag
from sim_training.augmentation.retracer import Retracer
from sim_training.augmentation.seeds import Seed
from sim_training.augmentation.trial_bags import CameraSetup, TrialLog, TrialRecord
from sim_training.fan_out import Files, JobRunner, here, pack, unpack
from sim_training.rig import Rig, Setup
from sim_training.world.judge import Outcome
from sim_training.world.parts import parts_of
from sim_training.world.views import Views

_LEAST_BATCH, _BATCH = 4, 64  # trials stepped together
_ROUND = 64 * _BATCH  # trials planned at once
_TRIES = 20  # for each episode that is asked for, at most
_HOPELESS = 100  # tries without one success
_Try = tuple[int, Outcome, TrialRecord | None]  # the seed's number, the end, and a success's record


@dataclass
class Augmenter:
    """Writes generated episodes into `out`, each whole as soon as it is made."""

    seeds: list[Seed]
    setup: Setup
    out: Path
    copilot: Copilot | None = None
    cameras: list[str] = field(default_factory=list)
    spread: JobRunner = here
    kept: list[Path] = field(default_factory=list)
    _tries: list[tuple[int, Outcome]] = field(default_factory=list)  # the seed's number, and so on

    def run(self, episodes: int, seed: int, on_kept: Callable[[], object] = lambda: None) -> None:
        """Go on until there are that many episodes, or until it is plain that there will not be."""
        hashes, stamp = [s.episode.bag.sha256() for s in self.seeds], time.time_ns()
        for batch in self._batches(episodes, np.random.default_rng(seed)):
            jobs: list[tuple[Any, ...]] = []
            for number, outcome, take in batch:
                self._tries.append((number, outcome))
                if take and (place := len(self.kept) + len(jobs)) < episodes:
                    labels = self._labels(self.seeds[number]) | {"seed_sha256": hashes[number]}
                    name = f"ep_{place + 1:04d}"
                    jobs.append((take, name, stamp, labels, self.setup, self.cameras))
                    stamp += round((take.seconds + 1) * 1e9)
            for files in self.spread(_bag, jobs):
                claim = Claim.next_in(self.out)
                claim.prepare(partial(unpack, files))
                self.kept.append(claim.publish())
                on_kept()

    def report(self) -> dict[str, Any]:
        """Return how the tries went: in all, and for each seed."""

        def summary(number: int | None) -> dict[str, Any]:
            tries = [outcome for seed, outcome in self._tries if number in (None, seed)]
            return share_summary([outcome == Outcome.SUCCESS for outcome in tries])

        failed = Counter(o.name.lower() for _, o in self._tries if o != Outcome.SUCCESS)
        seeds = [{"bag": str(s.episode.bag.path)} | summary(i) for i, s in enumerate(self.seeds)]
        return {
            "episodes": len(self.kept),
            **summary(None),
            "failures": dict(failed),
            "seeds": seeds,
        }

    def _hopeless(self, episodes: int) -> bool:
        enough = max(_TRIES * episodes, _HOPELESS) if self.kept else _HOPELESS
        return len(self._tries) >= max(enough, len(self.seeds))

    def _batches(self, episodes: int, rng: np.random.Generator) -> Iterator[Iterable[_Try]]:
        """Yield batches of tries while more are needed. Where they run does not change the plan."""

        def done() -> bool:
            return len(self.kept) == episodes or self._hopeless(episodes)

        while not done():
            share = (len(self.kept) + 1) / (len(self._tries) + 1.5)
            count = int(np.clip(np.ceil((episodes - len(self.kept)) / share), _LEAST_BATCH, _ROUND))
            numbers = (len(self._tries) + np.arange(count)) % len(self.seeds)
            plan = [part.tolist() for part in np.array_split(numbers, -(-count // _BATCH))]
            jobs = [
                ([self.seeds[i] for i in chosen], self.setup, self.copilot, rng.integers(2**32))
                for chosen in plan
            ]
            for chosen, ends in zip(plan, self.spread(_attempt, jobs), strict=True):
                yield [(number, *end) for number, end in zip(chosen, ends, strict=True)]
                if done():
                    return

    def _labels(self, seed: Seed) -> dict[str, str]:
        bag, copilot = seed.episode.bag, self.copilot
        return {
            "generated": "true",
            "seed_bag": bag.path.name,
            "device": "augment",
            "operator": bag.labels.get("operator", ""),
            "copilot": copilot.folder.resolve().name if copilot else "",
            "copilot_sha256": copilot.manifest.policy_sha256 if copilot else "",
            "gain": "1.0" if copilot else "0.0",
        }


def _attempt(
    seeds: list[Seed], setup: Setup, copilot: Copilot | None, draw: int
) -> list[tuple[Outcome, TrialRecord | None]]:
    """Replay each seed once. Return how each replay ended, and the whole of those that succeed."""
    pilot, task = Retracer(seeds, setup.task), setup.task
    # The wrist starts as the seeds' did: another lab's hand may face another way.
    layout, mouth = task.layout, [*task.layout.fixed, parts_of(task).mouth_height]
    middle = [*np.subtract(layout.held, layout.fixed), *np.subtract(layout.tool, mouth)]
    starts = np.array([[*middle, *seed.command[0, 3:7]] for seed in seeds])
    rig = Rig(replace(setup, starts=starts), lambda *_: pilot, len(seeds), int(draw))
    log = TrialLog(rig, copilot).run(lambda rig: rig.abandon(pilot.finished))
    return [
        (Outcome(outcome), log.take(trial) if outcome == Outcome.SUCCESS else None)
        for trial, outcome in enumerate(rig.cell.judge.outcome)
    ]


def _bag(
    take: TrialRecord,
    name: str,
    stamp: int,
    labels: dict[str, str],
    setup: Setup,
    cameras: list[str],
) -> Files:
    """Return the files of one trial's bag."""
    with ExitStack() as stack:
        bag = NewBag(Path(stack.enter_context(TemporaryDirectory())), name)
        stack.enter_context(bag.file)
        views = stack.enter_context(Views(setup.task, setup.robot)) if cameras else None
        for message in take.messages(stamp, CameraSetup(views, cameras) if views else None):
            bag.write(message)
        return pack(bag.finish(take.labels | labels))

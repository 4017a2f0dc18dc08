"""Many demonstrations from a few: retraced in new scenes, and kept if they succeed."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from copilot_core.bundle import Copilot
from copilot_core.intervals import share_summary
from sim_training.augmentation.retracer import Retracer
from sim_training.augmentation.seeds import Seed
from sim_training.augmentation.trial_bags import Film, TrialLog
from sim_training.rig import Rig, Setup
from sim_training.world.judge import Outcome
from sim_training.world.parts import parts_of

_LEAST_BATCH, _BATCH = 4, 64  # trials stepped together
_TRIES = 20  # for each episode that is asked for, at most
_HOPELESS = 100  # tries without one success


@dataclass
class Augmenter:
    """Writes generated episodes into `out`, each whole as soon as it is made."""

    seeds: list[Seed]
    setup: Setup
    out: Path
    copilot: Copilot | None = None
    film: Film | None = None
    kept: list[Path] = field(default_factory=list)
    _tries: list[tuple[int, Outcome]] = field(default_factory=list)  # the seed's number, and so on

    def run(self, episodes: int, seed: int, on_kept: Callable[[], object] = lambda: None) -> None:
        """Go on until there are that many episodes, or until it is plain that there will not be."""
        rng, hashes = np.random.default_rng(seed), [s.episode.bag.sha256() for s in self.seeds]
        stamp = time.time_ns()
        while (wanted := episodes - len(self.kept)) and not self._hopeless(episodes):
            share = (len(self.kept) + 1) / (len(self._tries) + 1.5)
            count = int(np.clip(np.ceil(wanted / share), _LEAST_BATCH, _BATCH))
            chosen = (len(self._tries) + np.arange(count)) % len(self.seeds)
            log, outcomes = self._attempt([self.seeds[i] for i in chosen], rng)
            for trial, (number, outcome) in enumerate(zip(chosen, outcomes, strict=True)):
                self._tries.append((int(number), outcome))
                if outcome == Outcome.SUCCESS and len(self.kept) < episodes:
                    labels = self._labels(self.seeds[number]) | {"seed_sha256": hashes[number]}
                    self.kept.append(log.write(trial, self.out, stamp, labels, self.film))
                    stamp += round((log.seconds(trial) + 1) * 1e9)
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

    def _attempt(
        self, seeds: list[Seed], rng: np.random.Generator
    ) -> tuple[TrialLog, list[Outcome]]:
        pilot, task = Retracer(seeds, self.setup.task), self.setup.task
        # The wrist starts as the seeds' did: another lab's hand may face another way.
        layout, mouth = task.layout, [*task.layout.fixed, parts_of(task).mouth_height]
        middle = [*np.subtract(layout.held, layout.fixed), *np.subtract(layout.tool, mouth)]
        starts = np.array([[*middle, *seed.command[0, 3:7]] for seed in seeds])
        setup = replace(self.setup, starts=starts)
        rig = Rig(setup, lambda *_: pilot, len(seeds), int(rng.integers(2**32)))
        log = TrialLog(rig, self.copilot).run(lambda rig: rig.abandon(pilot.finished))
        return log, [Outcome(outcome) for outcome in rig.cell.judge.outcome]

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

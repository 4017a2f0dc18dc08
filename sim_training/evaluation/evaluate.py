"""A copilot's whole evaluation: with it and without it, operator by operator."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, Literal, NamedTuple

import numpy as np
from tqdm import tqdm

from copilot_core.pilot import PilotFactory
from copilot_core.policy_step import Assistant
from sim_training.evaluation.disturbances import disturb, summarise_disturbances, uses_poses
from sim_training.evaluation.footage import BatchMotions, Footage, OperatorMotions
from sim_training.evaluation.intent import probe, summarise_intent
from sim_training.evaluation.staying_out import stay_out, summarise_staying_out
from sim_training.evaluation.step_counts import StepCounts, summarise_counts
from sim_training.evaluation.trials import Trials, pooled, run_trials, summarise
from sim_training.fan_out import JobRunner, here
from sim_training.rig import Rig, Setup
from surrogate.mixed_pilots import MixedPilots

WAYS = ("unassisted", "assisted")
_TRIALS_PER_CHECK = 5
_BATCH = 500  # trials stepped together

Kind = Literal["trials", "filmed", "intent", "disturbed", "leaning", "staying_out"]


class Job(NamedTuple):
    """One batch of trials. Its result depends on nothing else, so it can be run anywhere."""

    kind: Kind
    name: str  # of the pilot; none where they share the batch
    setup: Setup
    pilot: PilotFactory
    copilot: Assistant | None
    n: int
    seed: int

    @property
    def way(self) -> str:
        """One of `WAYS`."""
        return WAYS[self.copilot is not None]


@dataclass(frozen=True)
class Evaluation:
    """What is to be measured. Both conditions get the same scenes and operator errors."""

    setup: Setup
    pilots: dict[str, PilotFactory]
    copilot: Assistant
    trials: int  # per condition, shared among the pilots
    seed: int
    intent: bool = True  # whether to run the checks of trust, each on a fifth as many trials
    footage: Footage | None = None  # is given some of the trials that are counted
    over_reliant: dict[str, PilotFactory] | None = None  # the pilots, once used to being assisted

    def jobs(self) -> list[Job]:
        """Return the batches."""
        shares = [len(part) for part in np.array_split(np.arange(self.trials), len(self.pilots))]
        plan = [
            (name, done, min(_BATCH, share - done))
            for name, share in zip(self.pilots, shares, strict=True)
            for done in range(0, share, _BATCH)
        ]
        seeds = np.random.SeedSequence(self.seed).generate_state(len(plan)).tolist()
        jobs = []
        for copilot in (None, self.copilot):
            for (name, done, n), seed in zip(plan, seeds, strict=True):
                kind: Kind = "filmed" if self.footage and not done else "trials"
                jobs.append(Job(kind, name, self.setup, self.pilots[name], copilot, n, seed))
        return [*self._checks(), *jobs] if self.intent else jobs

    def _checks(self) -> Iterator[Job]:
        """Yield the checks of trust. The pilots share each batch, since a small one is slow."""
        trials, most = -(-self.trials // _TRIALS_PER_CHECK), _BATCH // _TRIALS_PER_CHECK
        sizes = [min(most, trials - done) for done in range(0, trials, most)]
        seeds = np.random.SeedSequence([self.seed, 1]).generate_state(len(sizes)).tolist()
        everyone = partial(MixedPilots, list(self.pilots.values()))
        for (n, seed), copilot in product(zip(sizes, seeds, strict=True), (self.copilot, None)):
            yield (job := Job("intent", "", self.setup, everyone, copilot, n, seed))
            if copilot:
                yield job._replace(kind="disturbed")
            if not uses_poses(self.copilot):
                yield job._replace(kind="staying_out")
            if self.over_reliant:
                leaning = partial(MixedPilots, list(self.over_reliant.values()))
                yield job._replace(kind="leaning", pilot=leaning)

    def report(self, done: list[tuple[Job, Any]]) -> dict[str, Any]:
        """Return the figures, given each job with its result."""

        def results(way: str, *kinds: Kind, name: str | None = None) -> list[Any]:
            chosen = (pair for pair in done if pair[0].way == way and pair[0].kind in kinds)
            return [result for job, result in chosen if name in (None, job.name)]

        def summary(way: str, *kinds: Kind, name: str | None = None) -> dict[str, Any]:
            trials = pooled([each.trials for each in results(way, *kinds, name=name)])
            return summarise(trials, self.setup.task.rules.time_limit)

        report: dict[str, Any] = {way: summary(way, "trials", "filmed") for way in WAYS}
        report["pilots"] = {
            name: {way: summary(way, "trials", "filmed", name=name) for way in WAYS}
            for name in dict.fromkeys(job.name for job, _ in done if job.name)
        }
        for way in WAYS:
            report[way] |= summarise_counts([r.counts for r in results(way, "trials", "filmed")])
            if probes := results(way, "intent"):
                report[way] |= summarise_intent(probes)
            if disturbed := results(way, "disturbed"):
                report[way] |= summarise_disturbances(disturbed)
            if stayed := results(way, "staying_out"):
                report[way] |= summarise_staying_out(stayed)
            if results(way, "leaning"):
                report[way]["leaning"] = summary(way, "leaning")
        for job, result in done:
            if self.footage and job.kind == "filmed":
                self.footage.add(job.name, job.way, result.motions)
        return report


class _Counted(NamedTuple):
    trials: Trials
    counts: StepCounts
    motions: OperatorMotions | None


def run_job(job: Job) -> Any:
    """Return what `Evaluation.report` needs of a job."""
    _, _, setup, pilot, copilot, n, seed = job
    if job.kind == "intent":
        return probe(setup, pilot, copilot, n, seed)
    if job.kind == "staying_out":
        return stay_out(setup, pilot, copilot, n, seed)
    if job.kind == "disturbed":
        assert copilot
        return disturb(setup, pilot, copilot, n, seed)
    counts, batch_motions = StepCounts(), BatchMotions() if job.kind == "filmed" else None

    def watch(rig: Rig) -> None:
        counts.count(rig)
        if batch_motions:
            batch_motions.record(rig)

    trials = run_trials(setup, pilot, copilot, n, seed, on_step=watch)
    return _Counted(trials, counts, batch_motions.motions() if batch_motions else None)


def evaluate_all(evaluations: list[Evaluation], spread: JobRunner = here) -> list[dict[str, Any]]:
    """Return each evaluation's figures. All their jobs go out at once, so a cluster stays busy."""
    plans = [evaluation.jobs() for evaluation in evaluations]
    jobs = [(job,) for plan in plans for job in plan]
    done = tqdm(spread(run_job, jobs), "evaluating", len(jobs), False, unit="batch", disable=None)
    results = iter(list(done))
    return [
        evaluation.report([(job, next(results)) for job in plan])
        for evaluation, plan in zip(evaluations, plans, strict=True)
    ]


def evaluate(
    setup: Setup,
    pilots: dict[str, PilotFactory],
    copilot: Assistant,
    trials: int,
    seed: int,
    *,
    intent: bool = True,
    footage: Footage | None = None,
) -> dict[str, Any]:
    """Return the figures of one `Evaluation`, run here."""
    return evaluate_all([Evaluation(setup, pilots, copilot, trials, seed, intent, footage)])[0]

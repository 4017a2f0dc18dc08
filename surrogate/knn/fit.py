"""From episodes to a surrogate."""

import numpy as np

from copilot_core.command import POLICY_RATE
from copilot_core.errors import UserError
from copilot_core.intervals import mean_interval
from copilot_data.episodes.episode import Episode
from surrogate.knn.demonstrations import as_perceived, concatenate, in_hindsight, shows_pick
from surrogate.knn.fidelity import AHEAD, held_out_errors, tune
from surrogate.knn.inferred_poses import with_inferred_parts
from surrogate.knn.model import Surrogate, SurrogateManifest
from surrogate.knn.operators import by_operator, own_outcomes
from surrogate.knn.upright import upright

MIN_EPISODES, MIN_SECONDS = 3, 10


def fit(episodes: list[Episode], measure: bool = True) -> Surrogate:
    """Fit a surrogate. `measure` adds its held-out error, which takes most of the time."""
    usable = upright([episode for episode in episodes if len(episode) > AHEAD + 1])
    seconds = sum(map(len, usable)) / POLICY_RATE
    if len(usable) < MIN_EPISODES or seconds < MIN_SECONDS:
        raise UserError(
            f"too little data: {len(usable)} usable episode(s), {seconds:.0f} s in all. Record at "
            f"least {MIN_EPISODES} episodes and {MIN_SECONDS} s; two minutes or more works well."
        )
    assumed = list(dict.fromkeys(note for episode in usable for note in episode.assumed))
    if short := len(episodes) - len(usable):
        assumed.append(f"{short} episode(s) of about a second or less are left out")
    if assisted := sum(episode.bag.assisted for episode in usable):
        assumed.append(f"{assisted} episode(s) are assisted, so their outcomes are not counted")

    tables = [as_perceived(episode) for episode in usable]
    errors = held_out_errors(tables) if measure else {}
    picks, operators, notes = by_operator([episode for episode in usable if shows_pick(episode)])
    lacks = _lacks(usable, picks)
    if lacks:
        tuned = tune(tables)
        steps, starts = concatenate(tuned.frame(tables)), np.zeros((0, 9))
    else:
        # Inferred poses know how an episode ends, so the errors above are measured without them.
        placed = with_inferred_parts(picks)
        inferred = any(episode.fixed is None for episode in picks)
        tuned = tune([as_perceived(episode) for episode in placed] if inferred else tables)
        steps, starts = in_hindsight(placed)
        assumed += notes + _assumed_for_driving(usable, picks)

    outcomes = own_outcomes(usable)
    manifest = SurrogateManifest(
        weights=tuned.weights,
        kept=tuned.kept,
        episodes=len(usable),
        seconds=round(seconds, 1),
        successes=sum(outcomes) if outcomes else None,
        labelled=len(outcomes),
        tasks=tuple(sorted({task for e in usable if (task := e.bag.labels.get("task"))})),
        error_mm={name: round(float(values.mean()), 3) for name, values in errors.items()},
        error_mm_interval={name: mean_interval(values, 0) for name, values in errors.items()},
        assumed=tuple(assumed),
        lacks=lacks,
        source_bags=_hashes(usable),
        operators=() if lacks else operators,
    )
    return Surrogate(manifest, steps, starts)


def _hashes(episodes: list[Episode]) -> dict[str, str]:
    """Name bags by as little of their paths as tells them apart: bundles get passed around."""
    paths = [episode.bag.path.resolve() for episode in episodes]
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(set(paths)):
        depth += 1
    return {
        "/".join(p.parts[-depth:]): e.bag.sha256() for p, e in zip(paths, episodes, strict=True)
    }


def _lacks(episodes: list[Episode], picks: list[Episode]) -> str | None:
    if all(episode.gripper is None for episode in episodes):
        return (
            "the bags have no gripper topic, so they show no pick: name operator/gripper in "
            "--map, or record whole pick-and-assemble episodes."
        )
    if len(picks) < MIN_EPISODES:
        return (
            f"only {len(picks)} episode(s) show an open gripper closing and carrying a part off: "
            f"record {MIN_EPISODES} or more, and check that the gripper reads 0 when closed."
        )
    if all(episode.succeeded is False for episode in picks):
        return "no episode succeeded, so the bags never show the part seated: record a success."
    return None


def _assumed_for_driving(episodes: list[Episode], picks: list[Episode]) -> list[str]:
    notes = []
    if count := len(episodes) - len(picks):
        notes.append(f"{count} episode(s) show no pick, and are not replayed")
    if count := sum(episode.succeeded is None for episode in picks):
        notes.append(f"{count} episode(s) have no outcome, and are taken to end seated")
    if count := sum(episode.fixed is None for episode in picks):
        notes.append(
            f"there is no scene/fixed_pose in {count} episode(s), so the fixture's place is "
            "inferred from where successes end and failures try"
        )
    if count := sum(episode.held is None for episode in picks):
        notes.append(
            f"there is no scene/held_pose in {count} episode(s), so the part's is inferred: "
            "upright where it is grasped, and then carried by the gripper"
        )
    return notes

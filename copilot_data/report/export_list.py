"""Which episodes an export will take, in words, from what `inspect --json` prints."""

import re
from collections import Counter, defaultdict
from typing import Any


def headline(figures: dict[str, Any]) -> str:
    """Return one sentence on the whole set."""
    verdicts = Counter(episode["export"]["verdict"] for episode in figures["episodes"])
    total = verdicts.total() + len(figures["filtered"]) + len(figures["unreadable"])
    takes = f"takes {verdicts['taken']} of the {total} episode(s)"
    if bad := verdicts["refused"] + len(figures["unreadable"]):
        return f"An export stops at {bad} bad bag(s). Without those, it {takes}."
    return f"An export {takes}."


def not_taken(figures: dict[str, Any]) -> dict[tuple[str, str], list[str]]:
    """Return the other bags' paths, by verdict and reason. Those that stop an export come first."""
    fates = {
        e["path"]: (e["export"]["verdict"], e["export"]["reason"]) for e in figures["episodes"]
    }
    fates |= {path: ("refused", why) for path, why in figures["unreadable"].items()}
    fates |= {path: ("left out", why) for path, why in figures["filtered"].items()}
    groups = defaultdict(list)
    for path, (verdict, reason) in sorted(fates.items(), key=lambda f: f[1][0] != "refused"):
        if verdict != "taken":
            groups[verdict, re.sub(f"^{re.escape(path)}(:? |/)", "", reason)].append(path)
    return groups

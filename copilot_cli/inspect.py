"""List what bags hold: episodes, outcomes, topics and rates. Needs no ROS."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import Any

from copilot_cli.options import add_bags, add_json, chosen_filters
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError
from copilot_nodes.session import BAD_INPUT

EXAMPLE = "inspect bags/ --map topics.yaml"


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    add_bags(parser)
    add_json(parser)


def execute(arguments: Namespace) -> int:
    """Describe every readable bag, and name each that is not."""
    from tqdm import tqdm

    from copilot_data.bag import UNFINISHED
    from copilot_data.selection import select
    from copilot_data.streams import read_contents
    from copilot_data.summary import summarise
    from copilot_data.topic_map import load_map

    topic_map, episodes, errors = load_map(arguments.map), [], list[str]()
    bags = select(arguments.bags, chosen_filters(arguments), errors).bags
    for bag in tqdm(bags, "reading", unit="bag", leave=False, disable=None, delay=1):
        try:
            episodes.append(summarise(read_contents(bag), topic_map))
        except UserError as error:
            errors.append(str(error))
    if topic_map:  # Whoever gives a map expects it to fit.
        errors += [episode["problem"] for episode in episodes if episode["problem"]][:1]
    report = {"messages": sum(e["messages"] for e in episodes), "episodes": episodes}
    if arguments.json:
        print_json(report | {"errors": errors})
    elif episodes:
        _print(episodes)
        if not topic_map and (problems := [e["problem"] for e in episodes if e["problem"]]):
            say(f"note: `fit` could not use {len(problems)} of these bags. {problems[0]}")
    for unfinished in sorted((arguments.bags / UNFINISHED).glob("*")):
        say(f"note: {unfinished} is still being recorded, or its recorder was killed.")
    for problem in errors:
        say(f"error: {problem}")
    return BAD_INPUT if errors else 0


def _print(episodes: list[dict[str, Any]]) -> None:
    rows: list[list[object]] = [
        ["bag", "outcome", "seconds", "messages", "peak N", "operator", "copilot"]
    ]
    topics: dict[tuple[str, str], list[dict[str, Any]]] = {}
    for e in episodes:
        who = [e["labels"].get(key) or None for key in ("operator", "copilot")]
        rows.append(
            [e["path"], e["outcome"], f"{e['seconds']:.1f}", e["messages"], e["peak_force"], *who]
        )
        for name, topic in e["topics"].items():
            topics.setdefault((name, topic["type"]), []).append(topic)
    print_table(rows)
    print()
    rows = [["topic", "type", "messages", "Hz"]]
    for (name, kind), seen in sorted(topics.items()):
        rates = [topic["rate"] for topic in seen if topic.get("rate")]
        rate = round(sum(rates) / len(rates)) if rates else None
        rows.append([name, kind, sum(topic["messages"] for topic in seen), rate])
    print_table(rows)
    outcomes = Counter(episode["outcome"] or "unlabelled" for episode in episodes)
    print(
        f"\n{len(episodes)} episode(s), {sum(e['seconds'] for e in episodes):.0f} s, "
        f"{sum(e['messages'] for e in episodes):,} messages: "
        + ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
    )

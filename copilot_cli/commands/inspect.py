"""Measure each episode, flag those to look at, and write a report. Needs no ROS."""

import re
from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from copilot_cli.options import add_bags, add_json, chosen_filters
from copilot_cli.printing import print_json, print_table, say
from copilot_core.errors import UserError
from copilot_core.formatting import one_line
from copilot_nodes.session import BAD_INPUT

if TYPE_CHECKING:
    from copilot_data.bags.selection import Selection
    from copilot_data.mapping.topic_map import TopicMap
    from copilot_data.report.folder import Report

EXAMPLE = "inspect bags/ --map topics.yaml --report report/"

_NAMED = 3  # bags in a line of the terminal

Summary = dict[str, Any]


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    add_bags(parser)
    parser.add_argument("--streams", action="store_true", help="list each episode's streams")
    parser.add_argument(
        "--report",
        type=Path,
        metavar="DIR",
        help="a new folder, or an earlier report's, for pages with plots and video",
    )
    parser.add_argument("--no-video", action="store_true", help="leave that out of the report")
    add_json(parser)


def execute(arguments: Namespace) -> int:
    """Describe every readable bag, and name each that is not."""
    from dataclasses import replace

    from copilot_data.bags.bag import find_unfinished
    from copilot_data.bags.selection import select
    from copilot_data.mapping.map_file import features_of, load_map
    from copilot_data.report.folder import PAGE, Report, report_folder

    topic_map, errors, folder = load_map(arguments.map), list[str](), arguments.report
    filters = replace(chosen_filters(arguments), with_copies=True)
    selection = select(arguments.bags, filters, errors, features_of(topic_map))
    if folder and any(folder.resolve().is_relative_to(b.path.resolve()) for b in selection.bags):
        raise UserError(f"{folder} is inside a bag: choose another --report.")
    unfinished = find_unfinished(arguments.bags)
    notes = [selection.sentence()] if selection.left_out else []
    notes += [
        f"{path} is still being recorded, or was cut off. If its recorder is gone, save it with "
        f"`teleop-copilot recover {arguments.bags}`."
        for path in unfinished
    ]
    with ExitStack() as stack:
        report = None
        if folder:
            scratch = stack.enter_context(report_folder(folder))
            report = Report(scratch, arguments.bags, not arguments.no_video)
        episodes, unreadable = _examine(selection, topic_map, report)
        unopened = _unopened(arguments.bags, errors)
        errors += unreadable.values()
        problems = [episode["problem"] for episode in episodes if episode["problem"]]
        if topic_map:  # Whoever gives a map expects it to fit.
            errors += [e["problem"] for e in episodes if e["problem"] and not e["joints_only"]][:1]
        figures = {"messages": sum(e["messages"] for e in episodes), "episodes": episodes}
        figures |= {"errors": errors, "left_out": selection.left_out.total()}
        figures["filtered"] = {str(path): why for path, why in selection.reasons.items()}
        figures["unreadable"] = unopened | unreadable
        figures["unfinished"] = [str(path) for path in unfinished]
        if report:
            report.finish(figures, errors + notes)
            notes += report.notes

    if arguments.json:
        print_json(figures | {"report": str(folder / PAGE) if folder else None})
    elif episodes:
        _print(episodes, arguments.streams)
        _print_export(figures)
        print(
            f"The report is {folder / PAGE}."
            if folder
            else "For plots and video, add --report DIR."
        )
        if problems and problems[0] not in errors:
            notes.append(f"`fit` could not use {len(problems)} of these bags. {problems[0]}")
    for line in (*(f"note: {note}" for note in notes), *(f"error: {error}" for error in errors)):
        say(line)
    return BAD_INPUT if errors else 0


def _examine(
    selection: "Selection", topic_map: "TopicMap", report: "Report | None"
) -> tuple[list[Summary], dict[str, str]]:
    """Return the summaries, and by path why the other bags cannot be read."""
    from tqdm import tqdm

    from copilot_data.bags.lerobot.episodes import DatasetEpisode
    from copilot_data.bags.streams import read_contents
    from copilot_data.curation.flags import flag_among_peers
    from copilot_data.curation.summary import examine
    from copilot_data.episodes.check import together
    from copilot_data.export.dry_run import DryRun

    topic_map = together(selection.bags, topic_map)
    episodes, unreadable, forecast = [], {}, DryRun(selection, topic_map)
    for bag in tqdm(selection.bags, "reading", unit="bag", leave=False, disable=None, delay=1):
        try:
            examined = examine(read_contents(bag), topic_map)
            examined.summary["export"] = forecast.predict(examined.contents)._asdict()
            if report:
                report.add(examined)
            episodes.append(examined.summary)
        except UserError as error:
            # A bag that has gone was just discarded by its recorder.
            if bag.path.exists() or isinstance(bag, DatasetEpisode):
                unreadable[str(bag.path)] = str(error)
    flag_among_peers(episodes)
    return episodes, unreadable


def _unopened(path: Path, errors: list[str]) -> dict[str, str]:
    """Return, by path, the bags of which `select` has complained."""
    from copilot_data.bags.bag import find_bags

    bags = map(str, find_bags(path) if errors else ())
    return {
        bag: error
        for bag in bags
        for error in errors
        if re.search(f"{re.escape(bag)}[/.: ]", error)
    }


def _shown(value: float | None, form: str) -> str | None:
    return None if value is None else format(value, form)


def _print(episodes: list[Summary], each: bool) -> None:
    head = "bag,outcome,seconds,idle s,peak N,smoothness,assisted,gain,messages,operator,copilot"
    rows: list[list[object]] = [[*head.split(","), "export", "flags"]]
    for e in episodes:
        measures = (e["episode_seconds"] or e["seconds"], e["idle_seconds"], e["peak_force"])
        figures = [_shown(measure, ".1f") for measure in measures]
        figures += [_shown(e["smoothness"], ".2f"), _shown(e["assisted_share"], ".0%")]
        figures.append(_shown(e["gain"] if e["labels"].get("copilot") else None, ".2f"))
        who = [e["labels"].get(key) or None for key in ("operator", "copilot")]
        rows.append(
            [
                e["path"],
                e["outcome"],
                *figures,
                e["messages"],
                *who,
                e["export"]["verdict"],
                len(e["flags"]) or None,
            ]
        )
    print_table(rows)
    for group in ([episode] for episode in episodes) if each else [episodes]:
        print(f"\n{one_line(group[0]['path'])}" if each else "")
        _print_streams(group)
    if flagged := [episode for episode in episodes if episode["flags"]]:
        print("\nTo look at:")
        for episode in flagged:
            print(one_line(f"  {episode['path']}: {'; '.join(episode['flags'])}"))
    outcomes = Counter(episode["outcome"] or "unlabelled" for episode in episodes)
    print(
        f"\n{len(episodes)} episode(s), {sum(e['seconds'] for e in episodes):.0f} s, "
        f"{sum(e['messages'] for e in episodes):,} messages: "
        + one_line(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    )


def _print_export(figures: dict[str, Any]) -> None:
    from copilot_data.report.export_list import headline, not_taken

    print(one_line(headline(figures)))
    for (verdict, reason), paths in not_taken(figures).items():
        more = f" and {len(paths) - _NAMED} more" if len(paths) > _NAMED else ""
        print(one_line(f"  {verdict}, {', '.join(paths[:_NAMED])}{more}: {reason}"))


def _print_streams(episodes: list[Summary]) -> None:
    """Print each topic's mean rate over the episodes, and its worst gap and skew."""
    topics = defaultdict(list)
    for episode in episodes:
        for name, topic in episode["topics"].items():
            topics[name, topic["type"]].append(topic)
    rows: list[list[object]] = [["topic", "type", "messages", "Hz", "gaps", "longest s", "skew ms"]]
    for (name, kind), seen in sorted(topics.items()):
        rates, gaps, longest, skews = (
            [topic[key] for topic in seen if topic[key] is not None]
            for key in ("rate", "gaps", "longest_gap", "skew_ms")
        )
        rate = _shown(sum(rates) / len(rates) if rates else None, ".1f")
        worst = [max(longest, default=0) or None, max(skews, key=abs, default=None)]
        count = sum(topic["messages"] for topic in seen)
        rows.append([name, kind, count, rate, sum(gaps) if gaps else None, *worst])
    print_table(rows)

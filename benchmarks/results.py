"""Writes every table of figures in the manual from stored results, and measures what is missing.

A table stands in its page between `<!-- NAME -->` and `<!-- end -->`, and comes from the template
`results/NAME.md.jinja`, which calls the functions of `measurements.py`. Their results are kept in
`results/stored.json`. One is measured again when the shipped copilot that it is of has changed, or
when it has been deleted from there. Run this on an idle computer; from nothing it takes hours.
"""

import argparse
import inspect
import json
import re
import sys
from collections.abc import Callable
from concurrent.futures import as_completed
from functools import cache, partial
from pathlib import Path
from typing import Any

import measurements
from jinja2 import ChainableUndefined, Environment, FileSystemLoader

from copilot_cli.printing import say
from copilot_core.bundle import Copilot
from copilot_core.files.outputs import whole_file
from copilot_core.formatting import figure
from sim_training.workers import usable_cores, worker_pool

FOLDER = Path(__file__).with_name("results")
ROOT, STORED = FOLDER.parents[1], FOLDER / "stored.json"
_MEASURES = (
    "trials",
    "evaluate",
    "script",
    "specialist",
    "timed_training",
    "from_drake",
    "experiment",
)
_TABLE = re.compile(r"(<!-- (?!end)([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)

Job = Callable[[], measurements.Figures]


@cache
def _hash(copilot: str) -> str:
    return "" if copilot == "none" else Copilot(copilot).manifest.policy_sha256


def _short(summary: Any, key: str = "success", digits: int = 2) -> str:
    """Return a figure with its interval, and shares without their leading zeros."""
    return re.sub(r"\b0\.", ".", figure(summary, key, digits)) if summary else "-"


def _number(value: Any, digits: int = 0) -> str:
    return f"{value:,.{digits}f}" if isinstance(value, int | float) else "-"


class Results:
    """The stored figures. `missing` gets each that a template asks for in vain."""

    def __init__(self) -> None:
        self.stored: dict[str, Any] = json.loads(STORED.read_text())
        self.missing: dict[str, tuple[Job, str]] = {}
        self.used: set[str] = set()
        self._templates = Environment(
            loader=FileSystemLoader(FOLDER), undefined=ChainableUndefined, trim_blocks=True
        )
        self._templates.globals |= {name: partial(self._get, name) for name in _MEASURES}
        self._templates.globals["manifest"] = lambda name: Copilot(name).manifest
        self._templates.filters["ci"] = _short
        self._templates.filters["n"] = _number

    def pages(self) -> dict[Path, str]:
        """Return each page as it should be."""

        def table(found: re.Match[str]) -> str:
            text = self._templates.get_template(f"{found[2]}.md.jinja").render()
            return f"{found[1]}\n{text.strip()}\n\n{found[3]}"

        paths = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
        return {path: _TABLE.sub(table, path.read_text()) for path in paths}

    def keep(self, key: str, figures: measurements.Figures) -> None:
        """Store a result at once, so that an interruption loses no other."""
        self.stored = json.loads(STORED.read_text())
        self.stored[key] = {"policy_sha256": self.missing[key][1], "figures": figures}
        self.save()
        say(f"measured {key}")

    def save(self) -> None:
        """Write one result on each line."""
        lines = [f"{json.dumps(k)}: {json.dumps(v)}" for k, v in sorted(self.stored.items())]
        with whole_file(STORED) as scratch:
            scratch.write_text("{\n" + ",\n".join(lines) + "\n}\n")

    def _get(self, name: str, *given: Any, **named: Any) -> Any:
        function = getattr(measurements, name)
        bound = inspect.signature(function).bind(*given, **named)
        key = " ".join([name, *map(str, given), *(f"{k}={v}" for k, v in sorted(named.items()))])
        policy = _hash(bound.arguments.get("copilot", "none"))
        self.used.add(key)
        if self.stored.get(key, {}).get("policy_sha256") == policy:
            return self.stored[key]["figures"]
        self.missing[key] = partial(function, *given, **named), policy
        return ChainableUndefined()


def measure(results: Results, only: str) -> None:
    """Measure what is missing. Other benchmarks may be timed, so they run last, and alone."""
    jobs = {key: job for key, (job, _) in results.missing.items() if re.search(only, key)}
    alone = [key for key in jobs if key.startswith(("script", "timed"))]
    with worker_pool(usable_cores(), "run it again") as pool:
        running = {pool.submit(job): key for key, job in jobs.items() if key not in alone}
        for future in as_completed(running):
            results.keep(running[future], future.result())
    for key in alone:
        results.keep(key, jobs[key]())


def main() -> int:
    """Measure and write, or only check."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only say what is out of date")
    parser.add_argument("--only", default="", help="a pattern: measure only what matches")
    given, results = parser.parse_args(), Results()
    pages = results.pages()
    if not given.check:
        measure(results, given.only)
        pages = (results := Results()).pages()
    stale = [path for path, text in pages.items() if text != path.read_text()]
    if results.missing or given.check:
        for each in [*results.missing, *stale]:
            say(f"out of date: {each}")
        return int(bool(results.missing or stale))
    results.stored = {key: results.stored[key] for key in results.used}
    results.save()
    for path in stale:
        path.write_text(pages[path])
    return 0


if __name__ == "__main__":
    sys.exit(main())

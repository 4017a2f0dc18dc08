"""The README.md of a LeRobot dataset, which the Hugging Face Hub shows as its card."""

import re
from collections import Counter
from typing import Any

_HEAD = """\
---
task_categories: [robotics]
tags: [LeRobot, teleop_copilot]
configs:
- config_name: default
  data_files: data/*/*.parquet
---
"""


def card(name: str, description: dict[str, Any], counts: Counter[str], sentences: list[str]) -> str:
    """Return the card. It names no operator, and chooses no licence."""
    rate, episodes = description["rate"], counts["episodes"]
    lines = [
        f"# {_plain(name)}",
        "",
        f"{episodes} episodes and {counts['steps']:,} steps at {rate} Hz, in LeRobot's format "
        "v3.0, exported by teleop_copilot.",
        "",
        "| Episodes that | Count |",
        "|---|---|",
        f"| succeeded | {counts['success']} |",
        f"| a copilot corrected | {counts['assisted']} |",
        f"| a program generated from others | {counts['generated']} |",
        f"| a simulator judged | {counts['simulated']} |",
        f"| have steps that a policy drove | {counts['by_policy']} |",
        "",
        "## Tasks",
        "",
        *(f"- {_plain(sentence)}" for sentence in sentences),
        "",
        "## Features",
        "",
        "| Key | Shape | Holds |",
        "|---|---|---|",
        *(
            f"| {_plain(key)} | {' x '.join(map(str, f['shape'])) or 1} | {_plain(f['about'])} |"
            for key, f in description["features"].items()
        ),
        "",
        "## Conventions",
        "",
        *(f"- {key.capitalize()}: {text}." for key, text in description["conventions"].items()),
    ]
    return _HEAD + "\n" + "\n".join(lines) + "\n"


def _plain(text: str) -> str:
    """Return text that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|#!&~$])", r"\\\1", " ".join(text.split()))

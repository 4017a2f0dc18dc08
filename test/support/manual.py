"""The manual's pages, and the commands and programs in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md")])


def blocks(page, language):
    return re.findall(rf"```(?:{language})\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    """Return the words after each `teleop-copilot` in a page's shell blocks."""
    lines = "".join(blocks(page, "bash|sh")).replace("\\\n", "")
    found = re.findall(r"^teleop-copilot (?!--)([^>\n]*)", lines, re.MULTILINE)
    return [shlex.split(command, comments=True) for command in found]


class Tutorial:
    """Hands out a tutorial's commands in order, and fails if a test leaves one out."""

    def __init__(self, name):
        self.page = DOCS / "tutorials" / f"{name}.md"
        self._left = commands(self.page)

    def __enter__(self):
        return self

    def __exit__(self, failed, *_):
        assert failed or not self._left, f"never run: {self._left}"

    def next(self, name, *more):
        """Return the next command. A flag in `more` overrides the page's, since the last counts."""
        words = self._left.pop(0)
        assert words[0] == name
        return [*words, *more]

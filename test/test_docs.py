"""The manual's commands parse, its programs find their imports, and its links lead somewhere."""

import ast
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest

from copilot_cli.main import make_parser

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_command_parses():
    lines = "".join(block for page in PAGES for block in blocks(page, "bash")).replace("\\\n", "")
    commands = re.findall(r"^teleop-copilot (?!--help)([^>\n]*)", lines, re.MULTILINE)
    assert len(commands) > 50
    parser = make_parser()
    for command in commands:
        assert parser.parse_args(shlex.split(command, comments=True)).execute, command


def test_every_program_finds_what_it_imports_from_us():
    programs = [ast.parse(block) for page in PAGES for block in blocks(page, "python")]
    imports = [each for tree in programs for each in tree.body if isinstance(each, ast.ImportFrom)]
    ours = [each for each in imports if (ROOT / each.module.split(".")[0]).is_dir()]
    assert ours
    for each in ours:
        assert {alias.name for alias in each.names} <= set(dir(import_module(each.module)))


@each_page
def test_every_link_leads_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"

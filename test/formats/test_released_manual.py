"""What the manual of an earlier release told users to type still works."""

from pathlib import Path

import pytest

from copilot_cli.main import make_parser

from support.manual import PAGES, blocks, commands

MANUAL = Path(__file__).parent / "1" / "manual.txt"


def test_its_commands_parse():
    found, parser = commands(MANUAL), make_parser()
    assert len(found) > 50
    for words in found:
        assert parser.parse_args(words).execute, words


def test_its_programs_are_in_todays_manual_which_is_run_or_else_run_here(capsys):
    pytest.importorskip("stable_baselines3")
    todays = [program for page in PAGES for program in blocks(page, "python")]
    (program,) = (program for program in blocks(MANUAL, "python") if program not in todays)
    smaller = {"100_000": "1", "gamma=": "n_steps=64, gamma=", "=200": "=4", '"copilot/"': '"peg"'}
    for given, small in smaller.items():
        program = program.replace(given, small)
    exec(program, {})
    assert capsys.readouterr().out.count("'trials': 4") == 2

"""A command run in this process, for tests with too many cases to start Python for each."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout

import pytest

from copilot_cli.main import make_parser
from copilot_core.errors import UserError


def call(*words):
    """Return the exit status, and what went to standard output and to standard error."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as said:
        arguments = make_parser().parse_args([str(word) for word in words])
        return arguments.execute(arguments) or 0, out.getvalue(), said.getvalue()


def report(*words):
    status, out, said = call(*words, "--json")
    assert status == 0, said
    return json.loads(out)


def refusal(*words):
    with pytest.raises(UserError) as caught:
        call(*words)
    assert "\n" not in str(caught.value)
    return str(caught.value)

"""How a benchmark calls the command line."""

import json
import subprocess
import sys
from typing import Any


def command(*words: object) -> dict[str, Any]:
    """Run one of our commands as a user does, and return its report."""
    line = [sys.executable, "-m", "copilot_cli", *map(str, words), "--json"]
    return json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout)

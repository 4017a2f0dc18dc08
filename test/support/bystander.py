"""A person who does what `first-run` and `accept` ask."""

import subprocess

import numpy as np

from support.cli import COMMAND

_WAYS = {"straight up": (0, 0, 1), "x axis": (1, 0, 0), "y axis": (0, 1, 0), "aside": (0, -1, 0)}


def push_for(line):
    """Return the force with which a line asks to push, a little askew; else none."""
    ways = [way for words, way in _WAYS.items() if line.startswith("Push") and words in line]
    return 10.0 * np.array(ways[0]) + [0.8, -0.6, 0.5] if ways else np.zeros(3)


def attended(world, *words):
    """Run a command beside a robot, and return its exit status and what it printed."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, *map(str, words)], text=True, **pipes) as process:
        for line in process.stderr:
            print(line, end="")
            if line.startswith("> "):
                world.push(push_for(line[2:]))
            if "own stop button" in line and line.startswith("> "):
                world.reflex()
            if "press Enter" in line:
                print(file=process.stdin, flush=True)
        return process.wait(), process.stdout.read()

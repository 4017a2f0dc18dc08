"""Drive the simulated arm from a browser, with the shipped copilot."""

import os
import socket
import time
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from copilot_cli.commands import run
from copilot_cli.options import add_seed
from copilot_cli.printing import say
from copilot_core.errors import UserError
from copilot_nodes.session import Session

if TYPE_CHECKING:
    from copilot_nodes.session.supervisor import Graph

EXAMPLE = "play --task gear --cameras wrist"

_FLAGS = {
    "task": ("peg", "a shipped task, or a task's YAML file"),
    "robot": ("sim", "a simulated robot's profile"),
    "device": ("keyboard", "a shipped device, or a preset's YAML file"),
    "copilot": ("", "a copilot's folder, or none (default: the task's shipped one, or any)"),
    "record": ("runs/play", "the folder for the episodes that you start"),
    "cameras": ("", "wrist, scene, or both with a comma; they need OpenGL"),
    "console": ("auto", "the console's [HOST:]PORT"),
    "tls": ("", "serve it over https: self-signed, or CERT.pem,KEY.pem"),
}


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    for name, (default, text) in _FLAGS.items():
        text += f" (default: {default})" if default else ""
        parser.add_argument(f"--{name}", default=default, help=text)
    parser.add_argument("--no-browser", action="store_true", help="only print the link")
    add_seed(parser)


def execute(arguments: Namespace) -> int:
    """Run until Ctrl-C, in a DDS domain that no robot is in."""
    from copilot_core.bundle import shipped_for
    from copilot_core.robot import load_robot
    from copilot_core.task_file import load_task
    from copilot_nodes.console.address import TOKEN_VARIABLE, choose_token, parse_address
    from copilot_nodes.session.supervisor import Graph, private_domain

    if load_robot(arguments.robot).real:
        raise UserError(f"play is for simulated robots: drive {arguments.robot} with `run`.")
    if arguments.console == "off":
        raise UserError("play is played in the console: for a session without it, use `run`.")
    values = {name: getattr(arguments, name) for name in (*_FLAGS, "seed")}
    copilot = arguments.copilot or shipped_for(load_task(arguments.task))
    values["copilot"] = "" if copilot == "none" else copilot

    address, token = parse_address(arguments.console, arguments.tls), choose_token()
    with address.bind() as listener:
        port = listener.getsockname()[1]
    host = f"[{address.host}]" if ":" in address.host else address.host
    values["console"] = f"{host}:{port}"
    session = Session(**values, play=values["device"] != "sim")
    os.environ |= {TOKEN_VARIABLE: token, "ROS_DOMAIN_ID": private_domain()}
    run.check(session)
    with Graph(session) as graph:
        try:
            say("Starting the simulated arm; Ctrl-C stops it")
            if _serving(graph, address.host, port) and not arguments.no_browser:
                _open(address.url(port, token))
            return graph.wait()
        except KeyboardInterrupt:
            return 0


def _serving(graph: "Graph", host: str, port: int) -> bool:
    """Wait until the console listens, unless the session ends first."""
    while graph.poll() is None:
        try:
            socket.create_connection((host, port), timeout=1).close()
        except OSError:
            time.sleep(0.1)
        else:
            return True
    return False


def _open(url: str) -> None:
    import threading
    import webbrowser

    def attempt() -> None:
        # With no screen, Python would start a text browser in this terminal.
        screen = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
        if not (screen and webbrowser.open(url)):
            say("No browser could be opened from here: open the console's link in one.")

    threading.Thread(
        target=attempt, daemon=True
    ).start()  # Some browsers keep their caller waiting.

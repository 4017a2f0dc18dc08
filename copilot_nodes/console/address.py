"""Where the console listens, and the token that lets a page in."""

import errno
import os
import re
import secrets
import socket
from ipaddress import ip_address
from typing import NamedTuple

from copilot_core.errors import UserError
from copilot_nodes.console.tls import SELF_SIGNED, context_for

TOKEN_VARIABLE = "TELEOP_COPILOT_TOKEN"
_LOOPBACK = "127.0.0.1"
_USUAL_PORTS = range(8750, 8760)  # The same port each day keeps an SSH tunnel working.
_EVERYWHERE = ("0.0.0.0", "::")
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that look alike: it may be typed in a headset


class Address(NamedTuple):
    """The `console` and `tls` arguments of a session."""

    host: str
    port: int  # 0 takes any
    tls: str

    @property
    def name(self) -> str:
        """The host, as a browser should call it."""
        return socket.gethostname() if self.host in _EVERYWHERE else self.host

    def url(self, port: int, token: str) -> str:
        """Return the link. A browser sends what follows # to nobody, so no log gets the token."""
        host = f"[{self.name}]" if ":" in self.name else self.name
        return f"http{'s' if self.tls else ''}://{host}:{port}/#{token}"

    def bind(self) -> socket.socket:
        """Return a listening socket."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        *preferred, last = [self.port] if self.port else [*_USUAL_PORTS, 0]
        for port in preferred:
            try:
                return socket.create_server((self.host, port), family=family)
            except OSError:
                continue
        try:
            return socket.create_server((self.host, last), family=family)
        except OSError as error:
            cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
            raise UserError(
                f"the console cannot listen on {self.host}:{last} ({cause}): "
                "give it another [HOST:]PORT, or auto."
            ) from error


def is_loopback(host: str) -> bool:
    """Return whether a name or an address can only mean this computer."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def parse_address(console: str, tls: str = "") -> Address:
    """Return the address of `auto`, `PORT`, `HOST:PORT` or `HOST:auto`."""
    pattern = r"(?:(?P<host>[\w.-]+|\[[\da-f:]+\]):)?(?P<port>auto|\d{1,5})"
    found = re.fullmatch(pattern, console.strip().lower(), re.ASCII)
    if not found or (found["port"] != "auto" and not 0 < int(found["port"]) < 2**16):
        raise UserError(f"the console cannot be at {console}: give [HOST:]PORT, auto or off.")
    host = (found["host"] or _LOOPBACK).strip("[]")
    if not tls and not is_loopback(host):
        raise UserError(
            f"a console on {host} would send its token over the network unencrypted: set tls to "
            f"{SELF_SIGNED}, or leave out the host and use an SSH tunnel."
        )
    return Address(host, 0 if found["port"] == "auto" else int(found["port"]), tls.strip())


def choose_token() -> str:
    """Return the environment's token, or else a new one."""
    if not (token := os.environ.get(TOKEN_VARIABLE)):
        return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(4))
    if not re.fullmatch(r"[\w-]{12,128}", token, re.ASCII):
        raise UserError(f"{TOKEN_VARIABLE} is no token: give 12 to 128 letters, digits, - and _.")
    return token


def check_console(console: str, tls: str) -> None:
    """Find bad input before any node starts."""
    if console == "off":
        return
    address = parse_address(console, tls)
    choose_token()
    context_for(address.tls, address.name)
    address.bind().close()

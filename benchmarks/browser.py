"""A headless Chromium, with no graphics card, on a session's console."""

import os
import shutil
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import Page, sync_playwright

from copilot_core.errors import UserError
from copilot_nodes.console.address import TOKEN_VARIABLE, choose_token, parse_address

_START_UP = 90.0  # s
_FLAGS = [
    *("--disable-gpu", "--enable-unsafe-swiftshader", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def reserve_console() -> tuple[str, str]:
    """Return the `console` setting for a session that this process will start, and its link."""
    address, token = parse_address("auto"), choose_token()
    with address.bind() as listener:
        port = listener.getsockname()[1]
    os.environ[TOKEN_VARIABLE] = token
    return str(port), address.url(port, token)


@contextmanager
def new_page() -> Iterator[Page]:
    """Yield an empty page of a laptop's size."""
    if not (path := shutil.which("chromium")):
        raise UserError("there is no chromium on PATH: install it.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_FLAGS)
        yield browser.new_page(viewport={"width": 1366, "height": 768})


@contextmanager
def open_console(link: str) -> Iterator[Page]:
    """Yield the console's page, once its server listens."""
    give_up = time.monotonic() + _START_UP
    while True:
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", urlsplit(link).port)):
                break
        if time.monotonic() > give_up:
            raise UserError("the console did not start: see its messages.")
        time.sleep(0.2)
    with new_page() as page:
        page.goto(link)
        yield page

"""The web server, in a thread of its own.

The page's files hold no secret and are served to anyone. All else goes through one WebSocket,
which needs the page's own Origin and the token. An evaluation's report is served under a secret
name, which only that WebSocket tells.
"""

import asyncio
import logging
import secrets
import socket
import ssl
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aiohttp import WSCloseCode, WSMsgType, web

from copilot_nodes.console.address import is_loopback
from copilot_nodes.console.clients import Clients, Page
from copilot_nodes.console.protocol import BAD_MESSAGE, BAD_TOKEN, MOST_BYTES, Hello, parse

_FILES = {path.name: path for path in (Path(__file__).parent / "page").glob("*.*")}
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_TYPES[".svg"] = "image/svg+xml"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
_REPORT_HEADERS = _HEADERS | {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
}
_HELLO_WITHIN, _PING_EVERY = 20.0, 20.0  # s
_LOG = logging.getLogger(__name__)


class Server:
    """Serves the clients' pages on a socket that is already listening."""

    def __init__(
        self,
        clients: Clients,
        listener: socket.socket,
        token: str,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self._clients, self._listener, self._token, self._tls = clients, listener, token, tls
        self._local = is_loopback(listener.getsockname()[0])
        self._sockets: set[web.WebSocketResponse] = set()
        self._loop, self._ending = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="console", daemon=True)
        self._thread.start()

    @property
    def running(self) -> bool:
        """Whether pages are still served."""
        return self._thread.is_alive()

    def call(self, function: Callable[..., object], *arguments: Any) -> None:
        """Have the server's thread call a function."""
        self._loop.call_soon_threadsafe(function, *arguments)

    def stop(self) -> None:
        """Close every page's connection, which releases the deadman, and stop."""
        self.call(self._ending.set)
        self._thread.join(timeout=3)

    def _run(self) -> None:
        with self._listener:
            self._loop.run_until_complete(self._serve())

    async def _serve(self) -> None:
        app = web.Application(client_max_size=MOST_BYTES)
        app.add_routes([web.get("/socket", self._socket), web.get("/report/{name}", self._report)])
        app.add_routes([web.get("/{name:.*}", self._file)])
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
        await runner.setup()
        await web.SockSite(runner, self._listener, ssl_context=self._tls).start()
        await self._ending.wait()
        await asyncio.gather(*(s.close(code=WSCloseCode.GOING_AWAY) for s in self._sockets))
        await runner.cleanup()
        for task in (others := asyncio.all_tasks() - {asyncio.current_task()}):
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def _file(self, request: web.Request) -> web.Response:
        path = _FILES.get(request.match_info["name"] or "index.html")
        if path is None or path.suffix not in _TYPES:
            raise web.HTTPNotFound
        kind = _TYPES[path.suffix]
        return web.Response(body=path.read_bytes(), content_type=kind, headers=_HEADERS)

    async def _report(self, request: web.Request) -> web.FileResponse:
        if (path := self._clients.report(request.match_info["name"])) is None:
            raise web.HTTPNotFound
        return web.FileResponse(path, headers=_REPORT_HEADERS)

    def _from_our_page(self, request: web.Request) -> bool:
        """Another site's page has another Origin, or has pointed its own name at this computer."""
        name = request.host.rpartition(":")[0].strip("[]") or request.host
        same = request.headers.get("Origin") == f"{request.scheme}://{request.host}"
        return same and (is_loopback(name) or not self._local)

    async def _socket(self, request: web.Request) -> web.WebSocketResponse:
        if not self._from_our_page(request):
            raise web.HTTPForbidden(text="Only the console's own page may connect.")
        connection = web.WebSocketResponse(
            timeout=0.5, heartbeat=_PING_EVERY, max_msg_size=MOST_BYTES, compress=False
        )
        await connection.prepare(request)
        self._sockets.add(connection)
        try:
            code = await self._attend(connection) if await self._admits(connection) else BAD_TOKEN
        finally:
            self._sockets.discard(connection)
        await connection.close(code=code)
        return connection

    async def _admits(self, connection: web.WebSocketResponse) -> bool:
        try:
            async with asyncio.timeout(_HELLO_WITHIN):
                hello = parse(await connection.receive_str())
        except (TimeoutError, TypeError, ValueError):
            return False
        return isinstance(hello, Hello) and secrets.compare_digest(
            hello.token.encode(), self._token.encode()
        )

    async def _attend(self, connection: web.WebSocketResponse) -> int:
        async def send(data: str | bytes) -> None:
            sent = (
                connection.send_str(data) if isinstance(data, str) else connection.send_bytes(data)
            )
            await sent

        page = Page(send)
        self._clients.join(page)
        feeding = asyncio.create_task(self._feed(page, connection))
        try:
            async for received in connection:
                if received.type != WSMsgType.TEXT:
                    return BAD_MESSAGE
                try:
                    message = parse(received.data)
                except ValueError:
                    return BAD_MESSAGE
                self._clients.receive(page, message)
            return WSCloseCode.OK
        finally:
            self._clients.leave(page)
            feeding.cancel()

    async def _feed(self, page: Page, connection: web.WebSocketResponse) -> None:
        """Nobody may drive by a picture that has frozen, so a failure here ends the connection."""
        try:
            await self._clients.feed(page)
        except* ConnectionError:
            pass
        except* Exception:  # noqa: BLE001
            _LOG.exception("the console could not update a page")
        self._clients.leave(page)
        await connection.close(code=WSCloseCode.INTERNAL_ERROR)

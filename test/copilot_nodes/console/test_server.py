"""Who gets into the console, over real sockets on loopback."""

import asyncio
import hashlib
import socket
import ssl
import stat

import aiohttp
import pytest

from copilot_core.errors import UserError
from copilot_nodes.console import tls
from copilot_nodes.console.address import TOKEN_VARIABLE, check_console, choose_token, parse_address
from copilot_nodes.console.protocol import BAD_MESSAGE, BAD_TOKEN

from support.console import TOKEN, Served
from support.graph import PATIENCE, until


@pytest.fixture(autouse=True)
def private_state(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))


@pytest.fixture
def rig():
    with Served() as served:
        yield served


def visit(script):
    async def run():
        async with asyncio.timeout(PATIENCE), aiohttp.ClientSession() as client:
            return await script(client)

    return asyncio.run(run())


async def enter(client, rig, token=TOKEN, **options):
    page = await client.ws_connect(f"{rig.origin}/socket", **{"origin": rig.origin} | options)
    await page.send_json({"type": "hello", "token": token})
    return page


async def status(page, condition=bool):
    while (message := await page.receive_json())["type"] != "status" or not condition(message):
        pass
    return message


def joy(deadman, **fields):
    return {"type": "input", "time": 0, "axes": [0] * 6, "buttons": [deadman, 0, 0]} | fields


@pytest.mark.parametrize("token", ["", "token-for-testz", "tökén"])
def test_a_wrong_token_is_told_nothing_and_does_nothing(rig, token):
    async def script(client):
        page = await enter(client, rig, token)
        await page.send_json({"type": "action", "name": "home"})
        return [message async for message in page], page.close_code

    assert visit(script) == ([], BAD_TOKEN)
    assert not rig.calls


@pytest.mark.parametrize(
    "options",
    [
        {"origin": None},
        {"origin": "http://other.invalid"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "http://other.invalid", "headers": {"Host": "other.invalid"}},
    ],
)
def test_another_sites_page_is_refused_even_with_the_token(rig, options):
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        visit(lambda client: enter(client, rig, **options))


def test_only_the_pages_own_files_are_served_and_none_holds_the_token(rig):
    async def script(client):
        for path in ("server.py", "..%2Fserver.py", "page/index.html"):
            async with client.get(f"{rig.origin}/{path}") as response:
                assert response.status == 404
        async with client.get(rig.origin) as response:
            return response.headers["Content-Security-Policy"], await response.text()

    policy, text = visit(script)
    assert "frame-ancestors 'none'" in policy
    assert "STOP" in text
    assert TOKEN not in text


@pytest.mark.parametrize(
    "message",
    [
        joy(1, axes=[9] * 6),
        joy(1, axes=[float("nan")] * 6),
        joy(1, pose=[0] * 6),
        {"type": "gain", "value": 2},
        {"type": "operator", "name": "x" * 5000},
        [],
    ],
)
def test_a_bad_or_huge_message_ends_the_connection_and_releases_the_deadman(rig, message):
    async def script(client):
        page = await enter(client, rig)
        for sent in (joy(0), joy(1), message):
            await page.send_json(sent)
        async for _ in page:
            pass
        return page.close_code

    assert visit(script) in (BAD_MESSAGE, aiohttp.WSCloseCode.MESSAGE_TOO_BIG)
    until(lambda: not rig.clients.pages, "the page has gone")
    assert [given.buttons[0] for given in rig.inputs] == [0, 1, 0]
    assert not rig.calls


def test_one_page_drives_and_the_others_can_only_stop(rig):
    async def script(client):
        first = await enter(client, rig)
        assert (await status(first))["role"] == "driver"
        second = await enter(client, rig)
        rig.robot(mode="following")
        for name in ("arm", "stop"):
            await second.send_json({"type": "action", "name": name})
        for message in (joy(0), joy(1), {"type": "drive"}):
            await second.send_json(message)
        refused = await status(second, lambda status: status["refusal"][0] == 2)
        assert (refused["role"], rig.calls, rig.inputs) == ("watcher", ["robot/stop"], [])
        rig.robot(mode="stopped")
        await second.send_json({"type": "drive"})
        await status(first, lambda status: status["role"] == "watcher")
        await second.close()
        await status(first, lambda status: status["role"] == "vacant")

    visit(script)


def test_a_self_signed_certificate_is_private_kept_and_the_one_that_is_announced():
    with Served(tls="self-signed") as rig:
        path = tls.own_certificate("127.0.0.1")
        trusting = ssl.create_default_context(cafile=path)

        async def script(client):
            page = await enter(client, rig, ssl=trusting)
            await status(page)
            return page.get_extra_info("ssl_object").getpeercert(binary_form=True)

        assert hashlib.sha256(visit(script)).hexdigest() == tls.fingerprint(path)
    assert rig.url.startswith("https://")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert tls.context_for(f"{path},{path}", "127.0.0.1")


def test_it_listens_on_loopback_with_a_new_token_unless_told_otherwise(monkeypatch):
    with parse_address("auto").bind() as first, parse_address("auto").bind() as second:
        assert first.getsockname()[0] == second.getsockname()[0] == "127.0.0.1"
    assert parse_address("[::1]:80").url(80, "t") == "http://[::1]:80/#t"
    assert choose_token() != choose_token()
    monkeypatch.setenv(TOKEN_VARIABLE, "1234")
    with pytest.raises(UserError, match="12 to 128"):
        choose_token()


@pytest.mark.parametrize(
    ("console", "certificate", "words"),
    [
        ("99999", "", "give [HOST:]PORT, auto or off"),
        ("http://localhost:80", "", "give [HOST:]PORT, auto or off"),
        ("auto", "yes", "self-signed, or CERT.pem,KEY.pem"),
        ("auto", "a.pem,b.pem", "cannot read a.pem"),
        ("auto", f"{__file__},{__file__}", "not a certificate and its key"),
    ],
)
def test_a_bad_address_or_certificate_is_named(console, certificate, words):
    with pytest.raises(UserError) as caught:
        check_console(console, certificate)
    assert words in str(caught.value)


def test_beyond_loopback_it_needs_tls():
    with pytest.raises(UserError, match="unencrypted"):
        parse_address("0.0.0.0:8750")
    assert parse_address("0.0.0.0:8750", "self-signed").name == socket.gethostname()


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UserError, match="in use"):
        check_console(str(taken.getsockname()[1]), "")

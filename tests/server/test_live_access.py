"""Who gets in."""

import asyncio
import base64

import aiohttp
import pytest
from live_stand_ins import served

from antiphon.errors import SettingError
from antiphon.server import app
from antiphon.server.access import Access, is_loopback
from antiphon.server.run import announcement


async def status(server, query="", **headers):
    try:
        async with server.http.ws_connect(f"/api/chat{query}", headers=headers):
            return 101
    except aiohttp.WSServerHandshakeError as error:
        return error.status


async def test_other_websites_cannot_call():
    async with served() as server:
        own = server.address.rstrip("/")
        assert await status(server) == 101
        assert await status(server, Origin=own) == 101
        assert await status(server, Host="localhost:9", Origin="http://localhost:9") == 101
        assert await status(server, Host="[::1]:9") == 101
        for origin in "https://site.test", "null", "", "http://127.0.0.1:9", f"{own}.site.test":
            assert await status(server, Origin=origin) == 403, origin
        # A site that points its own name at this machine is its own origin.
        assert await status(server, Host="site.test", Origin="http://site.test") == 403
        for host in "site.test", "localhost.site.test", "localhost:x":
            assert (await server.http.get("/api/info", headers={"Host": host})).status == 403


async def test_an_allowed_origin_may_call_directly_or_as_a_proxy():
    async with served(access=Access(origins=["https://Site.test:443/"])) as server:
        assert await status(server, Origin="https://site.test") == 101
        assert await status(server, Origin="https://site.test", Host="site.test") == 101
        assert await status(server, Origin="http://site.test") == 403


async def test_a_token_guards_calls_and_facts_and_can_be_given_four_ways():
    password = base64.b64encode(b"anyone:sesame").decode()
    async with served(access=Access("sesame")) as server:
        assert await status(server, "?token=sesame", Host="any.name.test") == 101
        assert await status(server, "?worker_auth_id=sesame") == 101
        assert await status(server, Authorization="Bearer sesame") == 101
        assert await status(server, Authorization=f"Basic {password}") == 101
        for query in "", "?token=", "?token=sesam", "?token=sésame":
            assert await status(server, query) == 401
        assert await status(server, Authorization="Basic ???é") == 401
        assert await status(server, "?token=sesame", Origin="https://site.test") == 403
        for path, expected in {"/api/info": 401, "/metrics": 401, "/health": 200, "/": 200}.items():
            assert (await server.http.get(path)).status == expected


@pytest.mark.parametrize("arguments", [("",), ("a\nb",), (None, ["site.test"]), (None, ["*"])])
def test_unfit_settings_are_refused(arguments):
    with pytest.raises(SettingError):
        Access(*arguments)


async def test_only_the_pages_own_files_are_served():
    async with served() as server:
        script = await server.http.get("/main.js")
        assert script.content_type == "text/javascript"
        assert script.headers["Content-Security-Policy"].startswith("default-src 'self';")
        for path, expected in {"/app.py": 404, "/..%2Fapp.py": 404, "/api/chat": 400}.items():
            assert (await server.http.get(path)).status == expected


async def test_connections_are_limited_and_a_malformed_request_logs_nothing(monkeypatch, caplog):
    monkeypatch.setattr(app, "MAX_CONNECTIONS", 1)
    async with served() as server:
        port = int(server.address.rstrip("/").rpartition(":")[2])
        first, first_writer = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.sleep(0.05)
        second, second_writer = await asyncio.open_connection("127.0.0.1", port)
        assert b" 503 " in await second.read()
        first_writer.write(b"not a request\r\n\r\n")
        assert b" 400 " in await first.read()
        first_writer.close()
        second_writer.close()
    assert not caplog.records


def test_the_announcement_has_the_token_and_warns_of_plain_http():
    lines, url = announcement("0.0.0.0", 8998, secure=False, token="a&b")
    assert url == "http://localhost:8998/?token=a%26b"
    assert any("--cert" in line for line in lines)
    lines, url = announcement("::1", 8998, secure=True, token=None)
    assert lines == ["Talk at https://[::1]:8998/", "Press Ctrl-C to stop."]


def test_only_this_machine_counts_as_loopback():
    assert all(map(is_loopback, ["localhost", "127.0.0.1", "::1"]))
    assert not any(map(is_loopback, ["0.0.0.0", "::", "192.0.2.1", "127.0.0.1.site.test", ""]))

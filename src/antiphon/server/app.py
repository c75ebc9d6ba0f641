"""The server's routes, and its life from the first connection to the last."""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aiohttp import hdrs, web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler
from prometheus_client import generate_latest

from antiphon.audio import FRAME_RATE
from antiphon.errors import OutputError
from antiphon.models.config import ModelConfig
from antiphon.progress import say
from antiphon.server.access import Access
from antiphon.server.call import CLOSE_SECONDS, Call, hang_up
from antiphon.server.limits import MAX_CONNECTIONS, REQUEST_SECONDS
from antiphon.server.protocol import CallEnded, CallOptions
from antiphon.server.recording import Recording
from antiphon.server.switchboard import Switchboard

PAGE = Path(__file__).parent / "page"
# Named here because Windows may say that a script is plain text, which browsers refuse to run.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",  # the address may hold the token
    "Cache-Control": "no-store",
}


@dataclass
class Server:
    name: str  # of the model
    config: ModelConfig
    board: Switchboard
    access: Access = field(default_factory=Access)
    recordings: Path | None = None
    _calls: set[asyncio.Task[Any]] = field(default_factory=set, init=False)

    @asynccontextmanager
    async def serving(
        self, listener: socket.socket, tls: ssl.SSLContext | None = None
    ) -> AsyncIterator[None]:
        """On leaving, every caller is told why and every recording is finished."""
        runner = web.AppRunner(
            self._application(),
            access_log=None,
            logger=_logger,
            keepalive_timeout=REQUEST_SECONDS,
            shutdown_timeout=CLOSE_SECONDS,
        )
        await runner.setup()

        def connect() -> asyncio.BaseProtocol:
            assert runner.server
            return (
                runner.server() if len(runner.server.connections) < MAX_CONNECTIONS else _Refusal()
            )

        stepping = asyncio.create_task(self.board.run())
        door = await asyncio.get_running_loop().create_server(connect, sock=listener, ssl=tls)
        try:
            yield
        finally:
            door.close()
            while self._calls:  # an open connection may still start one
                for line in self.board.lines:
                    line.end("shutdown", "the server is shutting down")
                await asyncio.wait(self._calls, timeout=0.1)
            await runner.cleanup()
            stepping.cancel()
            with suppress(asyncio.CancelledError):
                await stepping

    def _application(self) -> web.Application:
        app = web.Application(middlewares=[self._guard])
        app.router.add_get("/api/chat", self._chat)
        app.router.add_get("/api/info", self._info)
        app.router.add_get("/metrics", self._metrics)
        app.router.add_get("/health", self._health)
        app.router.add_get("/", _file(PAGE / "index.html"))
        app.router.add_routes(
            web.get(f"/{path.name}", _file(path))
            for path in PAGE.iterdir()
            if path.suffix in _TYPES
        )
        return app

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        self.access.check_site(request)
        response = await handler(request)
        if not response.prepared:
            response.headers.update(_HEADERS)
        return response

    async def _health(self, request: web.Request) -> web.Response:
        calls, capacity = len(self.board.lines), self.board.capacity
        return web.json_response({"status": "ok", "calls": calls, "capacity": capacity})

    async def _info(self, request: web.Request) -> web.Response:
        self.access.check_token(request)
        recorded = self.recordings is not None
        return web.json_response(
            {"model": self.name, "prompts": self.config.prompts, "recorded": recorded}
        )

    async def _metrics(self, request: web.Request) -> web.Response:
        self.access.check_token(request)
        headers = {hdrs.CONTENT_TYPE: "text/plain; version=0.0.4; charset=utf-8"}
        return web.Response(body=generate_latest(self.board.metrics.registry), headers=headers)

    async def _chat(self, request: web.Request) -> web.StreamResponse:
        self.access.check_token(request)
        # The call answers pings and the close itself: it is then gone before the client knows.
        websocket = web.WebSocketResponse(autoping=False, autoclose=False, compress=False)
        if not websocket.can_prepare(request):
            raise web.HTTPBadRequest(text="this address takes WebSocket connections only")
        task = asyncio.current_task()
        assert task
        self._calls.add(task)
        try:
            await websocket.prepare(request)
            ending = await self._converse(request, websocket)
            self.board.metrics.ended.labels(ending.cause).inc()
            await hang_up(websocket, ending)
        except ConnectionError:  # gone before the handshake
            return web.Response()
        finally:
            self._calls.remove(task)
            if request.transport and request.transport.get_write_buffer_size():
                request.transport.abort()  # a polite close would wait for ever to send the rest
        return websocket

    async def _converse(self, request: web.Request, websocket: web.WebSocketResponse) -> CallEnded:
        try:
            options = CallOptions.parse(request.query, self.config.sampling)
            with self.board.line(options) as line, Recording(self.recordings) as recording:
                call = Call(websocket, self.board, line, recording)
                ending = await call.run()
        except CallEnded as refusal:
            return refusal
        except OutputError as error:
            say(f"error: {error}")
            return CallEnded("failed", "the server cannot write its recording of this call")
        dropped = f" ({call.dropped} frames dropped)" if call.dropped else ""
        say(f"A call ended after {call.frames / FRAME_RATE:.0f} s{dropped}: {ending}")
        return ending


def _file(path: Path) -> Handler:
    body = path.read_bytes()

    async def send(request: web.Request) -> web.Response:
        return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8")

    return send


class _Refusal(asyncio.Protocol):
    """For a connection beyond the limit."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.WriteTransport)
        transport.write(b"HTTP/1.1 503 Too many connections\r\nContent-Length: 0\r\n\r\n")
        transport.close()


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A malformed request gets its 400, and is worth no traceback in the terminal."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


_logger = logging.getLogger(__name__)
_logger.addFilter(_is_our_fault)

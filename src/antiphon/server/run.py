"""Start the server from a terminal, and stop it on Ctrl-C."""

import asyncio
import errno
import os
import secrets
import signal
import socket
import ssl
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import numpy as np

from antiphon.audio import FRAME
from antiphon.engine.loop import Engine
from antiphon.engine.model import Model
from antiphon.errors import OutputError, SettingError, first_line
from antiphon.files import make_folder
from antiphon.progress import say
from antiphon.server.access import Access, is_loopback
from antiphon.server.app import Server
from antiphon.server.switchboard import Switchboard

_STOP_SIGNALS = "SIGINT", "SIGTERM", "SIGBREAK"  # the last is Windows' Ctrl-Break
_EVERYWHERE = "0.0.0.0", "::"


@dataclass(frozen=True)
class Settings:
    host: str
    port: int
    callers: int
    browser: bool
    token: str | None
    origins: Sequence[str]
    certificate: Path | None
    key: Path | None
    recordings: Path | None


def talk(load: Callable[[], Model], settings: Settings) -> None:
    """Serve until interrupted. Every setting is tried before the model is loaded, which is slow."""
    tls = _tls(settings.certificate, settings.key)
    with listen(settings.host, settings.port) as listener:
        local = is_loopback(listener.getsockname()[0])
        needs_token = settings.token is None and not local
        access = Access(
            secrets.token_urlsafe(18) if needs_token else settings.token, settings.origins
        )
        if settings.recordings:
            _require_writable(settings.recordings)
        model = load()
        board = Switchboard(warm_engine(model, settings.callers))
        server = Server(
            Path(model.name).resolve().name, model.config, board, access, settings.recordings
        )
        asyncio.run(_serve(server, listener, tls, settings.browser))


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        address = socket.getaddrinfo(host, port, family, socket.SOCK_STREAM)[0][4]
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise SettingError(f"port {port} is in use; choose another with --port") from error
        reason = first_line(error).partition(" (while")[0]
        raise SettingError(f"cannot listen on {host} port {port}: {reason}") from error


def warm_engine(model: Model, callers: int) -> Engine:
    """The first step is slow, and no caller should wait for it."""
    engine = model.engine(callers)
    row = engine.open(0, model.config.sampling)
    engine.step({row: np.zeros((1, FRAME), np.float32)})
    engine.close(row)
    return engine


def _tls(certificate: Path | None, key: Path | None) -> ssl.SSLContext | None:
    if certificate is None:
        if key is not None:
            raise SettingError("--key needs --cert")
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")  # never prompt for one
    except OSError as error:
        files = f"{certificate}, {key}" if key else certificate
        unfit = "not a PEM certificate with its unencrypted key"
        reason = unfit if isinstance(error, ssl.SSLError) else first_line(error)
        raise SettingError(f"{files}: {reason}") from error
    return context


def _require_writable(folder: Path) -> None:
    try:
        tempfile.TemporaryFile(dir=make_folder(folder)).close()
    except OSError as error:
        raise OutputError(f"{folder}: cannot write: {first_line(error)}") from error


async def _serve(
    server: Server, listener: socket.socket, tls: ssl.SSLContext | None, browser: bool
) -> None:
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    # The event loop's own signal handlers do not exist on Windows.
    numbers = [getattr(signal, name) for name in _STOP_SIGNALS if hasattr(signal, name)]
    before = {n: signal.signal(n, lambda *_: loop.call_soon_threadsafe(stop.set)) for n in numbers}
    async with server.serving(listener, tls):
        host, port = listener.getsockname()[:2]
        lines, url = announcement(host, port, tls is not None, server.access.token)
        print(*lines, sep="\n", flush=True)
        if server.recordings:
            say(f"Calls are recorded in {server.recordings}")
        if browser and _has_desktop():
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        await stop.wait()
        for number, handler in before.items():  # a second Ctrl-C does not wait
            signal.signal(number, handler)


def announcement(host: str, port: int, secure: bool, token: str | None) -> tuple[list[str], str]:
    """What to tell the user, and the page's address on this machine."""

    def url(name: str) -> str:
        name = f"[{name}]" if ":" in name else name
        query = f"?{urlencode({'token': token})}" if token else ""
        return f"{'https' if secure else 'http'}://{name}:{port}/{query}"

    here = url("localhost" if host in ("127.0.0.1", *_EVERYWHERE) else host)
    lines = [f"Talk at {here}"]
    if host in _EVERYWHERE:
        lines.append(f"From another machine: {url(socket.gethostname())}")
    if not secure and not is_loopback(host):
        lines.append("Without --cert, traffic is unencrypted and other machines get no microphone.")
    return [*lines, "Press Ctrl-C to stop."], here


def _has_desktop() -> bool:
    """Without one, Python would start a text browser in this terminal."""
    hints = "DISPLAY", "WAYLAND_DISPLAY", "BROWSER"
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, hints))

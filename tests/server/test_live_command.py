"""`antiphon talk`, from the command line."""

import signal
import socket
import ssl
import subprocess
from types import SimpleNamespace

import aiohttp
import psutil
import pytest
from live_drivers import PATIENCE, SILENCE, calling, talking
from live_stand_ins import CONFIG, Parrot, ending

import antiphon
from antiphon.audio import FRAME, read_channels
from antiphon.errors import AntiphonError
from antiphon.server import run


async def test_ctrl_c_tells_the_callers_and_finishes_their_recordings(tiny_folder, tmp_path, capfd):
    with talking("--model", tiny_folder, "--record", tmp_path) as (address, process):
        async with calling(address) as caller:
            for _ in range(3):
                await caller.send(SILENCE)
                await caller.receive()
            process.send_signal(signal.SIGINT)
            assert await ending(caller.socket) == ("the server is shutting down", 1001)
        assert process.wait(PATIENCE) == 0
    (recording,) = tmp_path.iterdir()
    assert read_channels(recording).shape == (3 * FRAME, 2)
    assert "Traceback" not in capfd.readouterr().err


async def test_it_serves_https_without_loading_pytorch(tiny_folder, tmp_path):
    antiphon.load(tiny_folder).engine()  # the first use tunes the graphs, which does need it
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
    subprocess.run(
        [*request.split(), "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    options = "--model", tiny_folder, "--cert", cert, "--key", key, "--token", "sesame"
    with talking(*options) as (address, process):
        assert address.startswith("https://localhost:")
        trusting = ssl.create_default_context(cafile=cert)
        chat = address.replace("/?token=sesame", "/api/chat?token=sesame")
        async with aiohttp.ClientSession() as http, http.ws_connect(chat, ssl=trusting) as call:
            assert await call.receive_bytes() == b"\0"
        if psutil.LINUX:
            libraries = " ".join(part.path for part in psutil.Process(process.pid).memory_maps())
            assert "onnxruntime" in libraries
            assert "libtorch" not in libraries
        process.terminate()
        assert process.wait(PATIENCE) == 0


def test_a_busy_port_is_one_line_before_any_model_is_loaded(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        finished = command("talk", "--port", port, "--model", "no-such-model")
    assert finished.returncode == 1
    assert finished.stderr == f"error: port {port} is in use; choose another with --port\n"


def settings(**changes):
    plain = {"host": "127.0.0.1", "port": 0, "callers": 1, "browser": False, "origins": []}
    unset = dict.fromkeys(["token", "certificate", "key", "recordings"])
    return run.Settings(**plain | unset | changes)


@pytest.mark.parametrize(
    ("option", "reason"),
    [
        ("certificate", "not a PEM certificate"),
        ("key", "--key needs --cert"),
        ("recordings", "cannot make this folder"),
    ],
)
def test_a_wrong_file_is_named_before_any_model_is_loaded(tmp_path, option, reason):
    (tmp_path / "file").write_text("words")
    with pytest.raises(AntiphonError, match=reason):
        run.talk(pytest.fail, settings(**{option: tmp_path / "file"}))


@pytest.mark.parametrize("local", [True, False])
def test_any_address_but_loopback_gets_a_token(monkeypatch, local):
    servers = []

    async def serve(server, *_):
        servers.append(server)

    monkeypatch.setattr(run, "_serve", serve)
    monkeypatch.setattr(run, "is_loopback", lambda host: local)  # it still listens on loopback
    model = SimpleNamespace(name="tiny", config=CONFIG, engine=Parrot)
    run.talk(lambda: model, settings())
    run.talk(lambda: model, settings())
    first, second = (server.access.token for server in servers)
    if local:
        assert first is None
    else:
        assert len(first) >= 24
        assert first != second

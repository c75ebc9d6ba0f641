"""What a well-behaved client can count on."""

import asyncio
import importlib
import io
import sys
from unittest.mock import MagicMock

import numpy as np
import pytest
from live_drivers import SILENCE, calling
from live_stand_ins import CONFIG, Parrot, ending, noise, served, tiny_engine, until

from antiphon.audio import FRAME, RATE, read_channels
from antiphon.models.config import Sampling
from antiphon.server.protocol import Control, Kind

KYUTAIS_PAGE = {
    "text_temperature": "0.7",
    "text_topk": "25",
    "audio_temperature": "0.8",
    "audio_topk": "250",
    "pad_mult": "0",
    "text_seed": "5",
    "audio_seed": "70",
    "repetition_penalty_context": "64",
    "repetition_penalty": "1",
    "email": "someone@example.org",
}


async def test_moshis_own_client_hears_audio_and_text(monkeypatch):
    pytest.importorskip("moshi")
    monkeypatch.setitem(sys.modules, "sounddevice", MagicMock())  # the test is its sound card
    client = importlib.import_module("moshi.client")
    printed = io.StringIO()
    tone = 0.3 * np.sin(np.arange(6 * FRAME, dtype=np.float32) * 2 * np.pi * 440 / RATE)

    async with (
        served(Parrot(text=[" Hello", "", " नमस्ते"])) as server,
        server.http.ws_connect("/api/chat") as socket,
    ):
        printer = client.RawPrinter(printed, io.StringIO())
        connection = client.Connection(printer, socket, asyncio.get_running_loop())
        running = asyncio.create_task(connection.run())
        for frame in tone.reshape(-1, FRAME, 1):
            connection._on_audio_input(frame, FRAME, None, None)
        await until(lambda: connection._output_queue.qsize() == 6)
        played = np.zeros((6, FRAME, 1), np.float32)
        for frame in played:
            connection._on_audio_output(frame, FRAME, None, None)
        running.cancel()

    assert printed.getvalue() == " Hello नमस्ते"
    assert np.abs(np.fft.rfft(played.ravel(), RATE)).argmax() == 440
    assert played[1:].std() == pytest.approx(tone.std(), rel=0.1)


@pytest.mark.parametrize(
    ("query", "seed", "sampling"),
    [
        ({}, 0, CONFIG.sampling),
        (KYUTAIS_PAGE, 75, CONFIG.sampling),
        (KYUTAIS_PAGE | {"audio_topk": "9"}, 75, Sampling(temperature=0.5, top_k=9)),
        (
            {"audio_temperature": "0.8", "text_temperature": "0", "text_topk": "3"},
            0,
            Sampling(temperature=0.8, top_k=40, text_temperature=0, text_top_k=3),
        ),
    ],
)
async def test_only_sampling_that_someone_chose_replaces_the_models(query, seed, sampling):
    engine = Parrot()
    async with served(engine) as server, calling(server.address, **query) as caller:
        await server.exchange(caller, [SILENCE])
    assert engine.opened == [(seed, sampling)]


@pytest.mark.parametrize(
    ("name", "value"),
    [("audio_topk", "0"), ("audio_temperature", "nan"), ("text_seed", "-1"), ("format", "mp3")],
)
async def test_a_bad_option_is_refused_by_name(name, value):
    async with served() as server, server.http.ws_connect(f"/api/chat?{name}={value}") as socket:
        reason, code = await ending(socket)
    assert reason.startswith(f"{name}: ")
    assert code == 1003


async def test_restart_forgets_the_conversation_and_pause_skips_audio():
    frames = noise(4)
    async with served(tiny_engine(1)) as server, calling(server.address, format="pcm") as caller:
        first = await server.exchange(caller, frames)
        assert not np.array_equal(await server.exchange(caller, frames), first)

        await caller.socket.send_bytes(Kind.CONTROL.message(Control.RESTART))
        before = await server.exchange(caller, frames[:2])
        await caller.socket.send_bytes(Kind.CONTROL.message(Control.PAUSE))
        await caller.send(frames[0])
        await caller.socket.send_bytes(Kind.CONTROL.message(Control.START))
        for harmless in b"\0", b"\1", b"\2text", b"\3\1", b"\4{}", b"\6":
            await caller.socket.send_bytes(harmless)
        after = await server.exchange(caller, frames[2:])
    assert np.array_equal(np.concatenate([before, after]), first)


async def test_a_quiet_line_gets_pings_and_an_idle_one_is_ended():
    async with served() as server, calling(server.address) as caller:
        server.clock.now += 5
        assert await caller.socket.receive_bytes() == Kind.PING.message()
        server.clock.now += 56
        assert await ending(caller.socket) == ("nothing was received for 60 s", 1008)


async def test_one_caller_too_many_is_told_and_gets_the_next_free_line():
    async with served(Parrot(capacity=1)) as server:
        async with calling(server.address) as first, server.http.ws_connect("/api/chat") as second:
            assert await ending(second) == ("the server is full: it takes 1 at a time", 1013)
            await server.exchange(first, [SILENCE])
            health = await (await server.http.get("/health")).json()
            assert health == {"status": "ok", "calls": 1, "capacity": 1}
        async with calling(server.address) as third:
            await server.exchange(third, [SILENCE])
            assert await server.metric("calls") == 1
        assert await server.metric("calls_ended_total", cause="full") == 1
        assert await server.metric("calls_ended_total", cause="hung_up") == 2
        assert await server.metric("frames_total") == 2


async def test_a_recording_is_on_the_timeline_of_reply(tmp_path):
    frames = noise(3)
    async with served(recordings=tmp_path) as server:
        async with calling(server.address):
            pass  # says nothing, so leaves nothing
        async with calling(server.address, format="pcm") as caller:
            await server.exchange(caller, frames)
    (file,) = tmp_path.iterdir()
    agent, user = read_channels(file).T
    assert np.allclose(user, frames.ravel(), atol=1e-4)
    assert np.allclose(agent, np.concatenate([SILENCE, *frames[:-1]]), atol=1e-4)


async def test_a_recording_that_cannot_be_written_ends_the_call_with_a_reason(tmp_path):
    (tmp_path / "file").touch()
    async with served(recordings=tmp_path / "file") as server, calling(server.address) as caller:
        await caller.send(SILENCE)
        reason, code = await ending(caller.socket)
    assert (reason, code) == ("the server cannot write its recording of this call", 1011)

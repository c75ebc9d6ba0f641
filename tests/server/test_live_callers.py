"""Callers share an engine and nothing else, however they behave."""

import asyncio
import threading
from contextlib import AsyncExitStack, suppress

import numpy as np
import pytest
from live_drivers import SILENCE, calling
from live_stand_ins import CONFIG, Clock, Parrot, ending, noise, served, tiny_engine, until

from antiphon.audio import FRAME_RATE
from antiphon.server import limits
from antiphon.server.call import WATCH_SECONDS
from antiphon.server.formats import Opus


def alone(frames, seed=0):
    engine = tiny_engine(1)
    row = engine.open(seed, CONFIG.sampling)
    return np.concatenate([engine.step({row: frame[None]})[row].samples for frame in frames])


async def test_callers_who_join_stall_and_leave_get_what_they_get_alone():
    # The ticks at which each sends a frame. The fifth takes over the first one's row.
    turns = [range(10), [2, 3, 4, *range(14, 22)], range(5, 24, 2), range(8, 20), range(12, 24)]
    heard = [noise(len(ticks), seed) for seed, ticks in enumerate(turns)]
    replies, callers = [[] for _ in turns], {}
    async with served(tiny_engine(4)) as server, AsyncExitStack() as stack:
        for tick in range(24):
            active = [seed for seed, ticks in enumerate(turns) if tick in ticks]
            for seed in set(active) - set(callers):
                joining = calling(server.address, format="pcm", audio_seed=seed)
                callers[seed] = await stack.enter_async_context(joining)
            for seed in active:
                await callers[seed].send(heard[seed][len(replies[seed])])
            for seed in active:
                replies[seed].append(await callers[seed].receive())
                if tick == turns[seed][-1]:
                    await callers[seed].socket.close()
        batched = await server.metric("step_seconds_count") < await server.metric("frames_total")
    assert batched
    for seed, frames in enumerate(heard):
        assert np.array_equal(replies[seed], alone(frames, seed))


async def test_a_call_runs_past_ten_wraps_of_the_cache():
    frames = noise(11 * CONFIG.network.tower.window)
    async with served(tiny_engine(1)) as server, calling(server.address, format="pcm") as caller:
        assert np.array_equal(await server.exchange(caller, frames), alone(frames))


async def test_seven_minutes_from_a_fast_sound_card_are_all_answered():
    async with served() as server, calling(server.address, format="pcm") as caller:
        for _ in range(7 * 60):
            server.clock.now += 1
            for _ in range(13):  # 4% too many
                await caller.send(SILENCE)
            for _ in range(13):
                await caller.receive()
        assert caller.dropped == 0


async def test_slow_steps_drop_old_audio_and_lag_recovers():
    clock, may_finish = Clock(), threading.Semaphore(0)
    engine = Parrot(on_step=lambda: may_finish.acquire(timeout=60))
    async with served(engine, clock) as server, calling(server.address, format="pcm") as caller:
        (line,) = server.board.lines
        submit, sent, lags = server.board.submit, [], []

        def note(line, heard):
            sent.append(heard.arrived)
            submit(line, heard)

        async def speak():
            number, clock.now = len(sent), len(sent) / FRAME_RATE
            await caller.send(SILENCE + number / 32768)
            await until(lambda: len(sent) > number)

        server.board.submit = note
        for step in [0.12] * 500 + [0.01] * 30:
            if caller.answered == len(sent) - 1:
                await speak()
            await until(lambda: len(line.waiting) < len(sent) - 1 - caller.answered)
            finish = clock.now + step
            while len(sent) / FRAME_RATE < finish:
                await speak()
            clock.now = finish
            may_finish.release()
            assert (await caller.receive())[0] * 32768 == caller.answered  # the report is exact
            lags.append(finish - sent[caller.answered])
        may_finish.release(100)
        assert caller.dropped == pytest.approx(250, abs=5)  # a third of the minute, and no more
        assert await server.metric("dropped_frames_total", behind="server") == caller.dropped
    assert max(lags) < 0.5
    assert lags[-20:] == pytest.approx([0.01] * 20)


async def test_what_a_network_held_back_may_arrive_at_once():
    frames = noise(125)
    async with served() as server, calling(server.address, format="pcm") as caller:
        server.clock.now += 10
        for frame in frames:
            await caller.send(frame)
        assert np.array_equal([await caller.receive() for _ in frames], frames)


async def test_a_client_that_reads_late_skips_to_the_present():
    async with served() as server, calling(server.address, format="pcm") as caller:
        await asyncio.sleep(2 * WATCH_SECONDS)  # the server's probe is now waiting to be read
        server.clock.now += limits.BEHIND_SECONDS + 1
        for frame in noise(5):
            await caller.send(frame)
        while await server.metric("dropped_frames_total", behind="client") < 5:
            await asyncio.sleep(0.01)
        reading = asyncio.create_task(caller.receive())
        await asyncio.sleep(0)  # it answers the probe
        await caller.send(SILENCE)
        assert not (await reading).any()
        assert caller.dropped == 5


def sends(*messages):
    async def misbehave(server, socket):
        with suppress(ConnectionError):
            for message in messages:
                await (socket.send_str if isinstance(message, str) else socket.send_bytes)(message)

    return misbehave


async def never_reads(server, socket):
    await asyncio.sleep(2 * WATCH_SECONDS)
    server.clock.now += limits.UNREAD_SECONDS + 1
    await until(lambda: len(server.board.lines) == 1)


def ten_seconds():
    stream = Opus()
    return b"\1" + b"".join(stream.encode(SILENCE) for _ in range(125))


@pytest.mark.parametrize(
    ("misbehave", "reason", "code"),
    [
        (sends(b"\1garbage"), "bad audio: not an Ogg stream", 1003),
        (sends(b"\x63"), "unknown message kind 99", 1003),
        (sends(b""), "a message is empty", 1003),
        (sends(b"\3\7"), "a control message takes one byte", 1003),
        (sends("hello"), "must be binary", 1003),
        (sends(bytes(limits.MAX_MESSAGE_BYTES + 1)), "larger than 65536 bytes", 1009),
        (sends(ten_seconds()), "audio sent too fast", 1008),
        (sends(*[b"\6"] * 3000), "messages sent too fast", 1008),
        (never_reads, "read nothing for 15 s", 1008),
    ],
)
async def test_a_bad_caller_is_ended_with_a_reason_and_costs_another_nothing(
    misbehave, reason, code
):
    frames = noise(6)
    async with served() as server, calling(server.address, format="pcm") as good:
        before = await server.exchange(good, frames[:3])
        reading = asyncio.create_task(good.receive())
        async with calling(server.address) as bad:
            await misbehave(server, bad.socket)
            told, closed = await ending(bad.socket)
        await good.send(frames[3])
        replies = [*before, await reading, *await server.exchange(good, frames[4:])]
    assert reason in told
    assert closed == code
    assert np.array_equal(replies, frames)


async def test_a_caller_who_vanishes_in_the_middle_of_a_step_frees_the_row():
    stepping, may_finish = threading.Event(), threading.Event()
    engine = Parrot(capacity=1, on_step=lambda: (stepping.set(), may_finish.wait(60)))
    async with served(engine) as server:
        async with calling(server.address, format="pcm") as vanishing:
            await vanishing.send(noise(1)[0])
            await until(stepping.is_set)
            vanishing.socket._writer.transport.abort()
            await until(lambda: not server.board.lines)  # the event loop runs during a step
        async with calling(server.address, format="pcm") as successor:
            may_finish.set()
            assert not (await server.exchange(successor, [SILENCE])).any()
        assert await server.metric("calls_ended_total", cause="lost") == 1
    assert len(engine.opened) == 2


async def test_the_server_outlives_a_failure_of_the_model():
    divisors = [1, 0]
    async with served(Parrot(on_step=lambda: 1 / divisors.pop())) as server:
        async with calling(server.address) as caller:
            await caller.send(SILENCE)
            reason, code = await ending(caller.socket)
        assert ("the model failed" in reason, code) == (True, 1011)
        async with calling(server.address) as caller:
            await server.exchange(caller, [SILENCE])

"""A server in the test's own event loop, with light engines and a clock that the test moves."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import aiohttp
import numpy as np
import torch
from aiohttp.web import RequestHandler
from live_drivers import PATIENCE
from prometheus_client.parser import text_string_to_metric_families

from antiphon.audio import FRAME, FRAME_RATE
from antiphon.codec.constants import CODEBOOK_SIZE, CODEBOOKS, FEATURES
from antiphon.engine.loop import Engine, Spoken
from antiphon.graphs.eager import EagerProgram
from antiphon.models.config import PRESETS, ModelConfig, Sampling
from antiphon.models.weights import build_network
from antiphon.server.app import Server
from antiphon.server.protocol import Kind
from antiphon.server.run import listen
from antiphon.server.switchboard import Switchboard

CONFIG = ModelConfig(network=PRESETS["dauys-tiny"], sampling=Sampling(temperature=0.5, top_k=40))


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


class Parrot:
    """An engine that says what it hears."""

    def __init__(self, capacity=4, text=(), on_step=lambda: None):
        self.capacity, self.text, self.on_step = capacity, list(text), on_step
        self.opened, self.rows = [], set()

    def open(self, seed, sampling):
        self.opened.append((seed, sampling))
        row = min(set(range(self.capacity)) - self.rows)
        self.rows.add(row)
        return row

    def close(self, row):
        self.rows.remove(row)

    def step(self, heard):
        self.on_step()
        text = self.text.pop(0) if self.text else ""
        return {row: Spoken(frames, np.zeros((1, 8)), text) for row, frames in heard.items()}


class _Coder(torch.nn.Module):
    """Either half of a codec. It keeps a running sum, so one stray frame changes all later ones."""

    def initial_state(self, batch):
        return (torch.zeros(batch, 1, CODEBOOKS, dtype=torch.int64),)

    def forward(self, given, state):
        if given.is_floating_point():
            codes = (state[0] + (given[..., :CODEBOOKS] * 32768).long()) % CODEBOOK_SIZE
            return codes, given[..., :FEATURES], (codes,)
        total = (state[0] + given) % CODEBOOK_SIZE
        return (total / 32768).repeat(1, 1, FRAME // CODEBOOKS), (total,)


def tiny_engine(capacity):
    """The real frame loop and a real network."""
    torch.manual_seed(0)
    network = EagerProgram(build_network(CONFIG.network).eval())
    codec = SimpleNamespace(encoder=EagerProgram(_Coder()), decoder=EagerProgram(_Coder()))
    return Engine(codec, network, CODEBOOKS, capacity)


def noise(frames, seed=0):
    """[frames, 1920], exact in 16 bits."""
    return np.random.default_rng(seed).integers(-8000, 8000, (frames, FRAME)).astype("f4") / 32768


@asynccontextmanager
async def served(engine=None, clock=None, config=CONFIG, name="tiny", **options):
    clock = clock or Clock()
    server = Server(name, config, Switchboard(engine or Parrot(), clock), **options)
    with listen("127.0.0.1", 0) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        async with server.serving(listener), aiohttp.ClientSession(address) as http:
            yield Served(address, clock, server.board, http)


class Served:
    def __init__(self, address, clock, board, http):
        self.address, self.clock, self.board, self.http = address, clock, board, http

    async def exchange(self, caller, frames):
        """Each frame is answered before the next is sent, 80 simulated ms later."""
        replies = []
        for frame in frames:
            self.clock.now += 1 / FRAME_RATE
            await caller.send(frame)
            replies.append(await caller.receive())
        return np.stack(replies)

    def cut_connections(self):
        """As a failing network would: without a word."""
        for transport in list(asyncio.get_running_loop()._transports.values()):
            if isinstance(transport.get_protocol(), RequestHandler):
                transport.abort()

    async def metric(self, name, **labels):
        families = text_string_to_metric_families(await (await self.http.get("/metrics")).text())
        samples = (sample for family in families for sample in family.samples)
        return next(s.value for s in samples if (s.name, s.labels) == (f"antiphon_{name}", labels))


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not condition():
            await asyncio.sleep(0.002)


async def ending(socket):
    """Read to the end: the error message, and the close code."""
    reason = None
    while (message := await socket.receive(PATIENCE)).type is aiohttp.WSMsgType.BINARY:
        if message.data[0] == Kind.ERROR:
            reason = message.data[1:].decode()
    return reason, socket.close_code

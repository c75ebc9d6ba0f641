"""One caller's WebSocket, from the handshake to the reason why it ended."""

import asyncio
import json
import secrets
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from aiohttp import WebSocketError, WSMessage, WSMsgType, web

from antiphon.audio import FRAME, RATE, Samples
from antiphon.errors import AudioError
from antiphon.server import limits
from antiphon.server.formats import FORMATS
from antiphon.server.protocol import CLOSE_CODES, CallEnded, Control, Kind
from antiphon.server.recording import Recording
from antiphon.server.switchboard import Heard, Line, Switchboard

WATCH_SECONDS = 0.25
PING_SECONDS = 4  # Kyutai's page hangs up after 10 s without a message
CLOSE_SECONDS = 2
MAX_CLOSE_REASON = 123  # bytes, by RFC 6455
_LOST = "the connection was lost"


class _Probe(NamedTuple):
    """A WebSocket ping. Every client answers it, but only after reading all that came before.

    Waiting for the socket to fill instead would hide minutes of audio in the system's buffers.
    """

    payload: bytes
    sent: float


class Call:
    def __init__(
        self, socket: web.WebSocketResponse, board: Switchboard, line: Line, recording: Recording
    ) -> None:
        self._socket, self._board, self._line, self._recording = socket, board, line, recording
        self._format = FORMATS[line.options.format]()
        self._clock = board.clock
        self._last_received = self._last_sent = self._clock()
        self._allowance = limits.Allowance(self._clock)
        self._probe: _Probe | None = None
        self._partial: Samples = np.zeros(0, np.float32)
        self._paused = False
        self._conversation = self._frames_sent = 0
        self.frames = self.dropped = 0

    async def run(self) -> CallEnded:
        duties = self._speak, self._listen, self._watch
        tasks = [asyncio.create_task(self._until_ended(duty)) for duty in duties]
        try:
            return await self._line.ending
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    async def _until_ended(self, duty: Callable[[], Coroutine[Any, Any, None]]) -> None:
        try:
            await duty()
        except CallEnded as ending:
            self._line.end(ending.cause, str(ending))
        except AudioError as error:
            self._line.end("invalid", f"bad audio: {error}")
        except ConnectionError:
            self._line.end("lost", _LOST)
        except Exception as error:  # such as a full disk: the server's to report, not the caller's
            if not self._line.ending.done():
                self._line.ending.set_exception(error)

    async def _listen(self) -> None:
        while True:
            message = await self._socket.receive()
            _check(message)
            self._allowance.spend_message(len(message.data))
            if message.type is WSMsgType.BINARY:
                self._last_received = self._clock()
                self._obey(message.data[0], message.data[1:])
            elif message.type is WSMsgType.PING:
                await self._socket.pong(message.data)
            elif self._probe and message.data == self._probe.payload:
                self._probe = None
            await asyncio.sleep(0)  # a backlog of messages must not hold up other callers

    def _obey(self, kind: int, payload: bytes) -> None:
        if kind == Kind.AUDIO:
            for samples in self._format.decode(payload):
                self._allowance.spend_audio(len(samples) / RATE)
                if not self._paused:
                    self._hear(samples)
        elif kind == Kind.CONTROL:
            self._control(payload)
        elif kind > max(Kind):
            raise CallEnded("invalid", f"unknown message kind {kind}")

    def _hear(self, samples: Samples) -> None:
        self._partial = np.concatenate([self._partial, samples])
        while len(self._partial) >= FRAME:
            frame, self._partial = self._partial[:FRAME], self._partial[FRAME:]
            self._board.submit(
                self._line, Heard(frame, self.frames, self._conversation, self._clock())
            )
            self.frames += 1

    def _control(self, action: bytes) -> None:
        if action not in list(Control):
            raise CallEnded("invalid", "a control message takes one byte, from 0 to 3")
        if action == Control.RESTART:
            self._conversation += 1
        if action != Control.END_TURN:  # the model hears for itself when a turn ends
            self._paused = action == Control.PAUSE

    async def _speak(self) -> None:
        await self._send(Kind.HANDSHAKE)
        while True:
            heard, spoken = await self._line.answered.get()
            self._recording.add(heard.samples, spoken.samples[0])
            if self._unread_seconds() > limits.BEHIND_SECONDS:
                self._board.metrics.dropped.labels("client").inc()
            else:
                # Told before the audio, a client knows which of its frames each reply answers.
                if heard.number - self._frames_sent > self.dropped:
                    self.dropped = heard.number - self._frames_sent
                    await self._send(Kind.METADATA, json.dumps({"dropped": self.dropped}).encode())
                await self._send(Kind.AUDIO, self._format.encode(spoken.samples[0]))
                self._frames_sent += 1
            if spoken.text:
                await self._send(Kind.TEXT, spoken.text.encode())

    async def _send(self, kind: Kind, payload: bytes = b"") -> None:
        self._last_sent = self._clock()
        await self._socket.send_bytes(kind.message(payload))

    def _unread_seconds(self) -> float:
        return self._clock() - self._probe.sent if self._probe else 0

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(WATCH_SECONDS)
            now = self._clock()
            if now - self._last_received > limits.IDLE_SECONDS:
                raise CallEnded("idle", f"nothing was received for {limits.IDLE_SECONDS} s")
            if self._unread_seconds() > limits.UNREAD_SECONDS:
                raise CallEnded("unread", f"the client read nothing for {limits.UNREAD_SECONDS} s")
            with suppress(TimeoutError):  # a full socket must not stop the checks above
                async with asyncio.timeout(WATCH_SECONDS):
                    if self._probe is None:
                        self._probe = _Probe(secrets.token_bytes(8), now)
                        await self._socket.ping(self._probe.payload)
                    if now - self._last_sent > PING_SECONDS:
                        await self._send(Kind.PING)


def _check(message: WSMessage) -> None:
    """Let through only pings, pongs and binary messages of a fit size."""
    too_big = CallEnded("too_big", f"a message is larger than {limits.MAX_MESSAGE_BYTES} bytes")
    if message.type is WSMsgType.CLOSE:
        raise CallEnded("hung_up", "the caller hung up")
    if message.type is WSMsgType.TEXT:
        raise CallEnded("invalid", "messages must be binary, not text frames")
    if message.type is WSMsgType.BINARY:
        if not message.data:
            raise CallEnded("invalid", "a message is empty")
        if len(message.data) > limits.MAX_MESSAGE_BYTES:
            raise too_big
    elif isinstance(message.data, WebSocketError):
        if message.data.code == CLOSE_CODES["too_big"]:
            raise too_big
        raise CallEnded("invalid", "not valid WebSocket data")
    elif message.type not in (WSMsgType.PING, WSMsgType.PONG):
        raise CallEnded("lost", _LOST)


async def hang_up(socket: web.WebSocketResponse, ending: CallEnded) -> None:
    """Give the reason both as an error message and in the close frame, if anyone still listens."""
    reason = str(ending).encode()
    with suppress(ConnectionError, TimeoutError):
        async with asyncio.timeout(CLOSE_SECONDS):
            if ending.cause != "hung_up":
                await socket.send_bytes(Kind.ERROR.message(reason))
            await socket.close(code=CLOSE_CODES[ending.cause], message=reason[:MAX_CLOSE_REASON])

"""Call a server as its users do: from a program, or from the page in Chromium.

The live benchmarks and the server's tests share these.
"""

import asyncio
import base64
import json
import re
import shutil
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np
from playwright.async_api import Browser, Page, async_playwright

from antiphon.audio import FRAME, Samples, resample
from antiphon.server.formats import FORMATS
from antiphon.server.protocol import Kind

SILENCE = np.zeros(FRAME, np.float32)
PATIENCE = 60  # seconds: only a hang takes this long, even on a busy machine


@contextmanager
def talking(*options: object) -> Iterator[tuple[str, subprocess.Popen[str]]]:
    """Run `antiphon talk` on a free port, and yield the address that it prints."""
    command = [sys.executable, "-m", "antiphon", "talk", "--port", "0", "--no-browser"]
    with subprocess.Popen(
        [*command, *map(str, options)], stdout=subprocess.PIPE, text=True
    ) as talk:
        try:
            assert talk.stdout
            address = re.search(r"http\S+", talk.stdout.readline())
            if not address:
                raise RuntimeError("antiphon talk did not start")
            yield address[0], talk
        finally:
            talk.terminate()


class Caller:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse, wire_format: str) -> None:
        self.socket, self._format = socket, FORMATS[wire_format]()
        self.text, self.dropped, self.received = "", 0, 0

    async def send(self, frame: Samples) -> None:
        await self.socket.send_bytes(Kind.AUDIO.message(self._format.encode(frame)))

    async def receive(self) -> Samples:
        """The next frame. Text and reports of dropped frames are noted on the way."""
        while True:
            message = await self.socket.receive_bytes(timeout=PATIENCE)
            kind, payload = message[0], message[1:]
            if kind == Kind.AUDIO:
                self.received += 1
                return np.concatenate(list(self._format.decode(payload)))
            if kind == Kind.TEXT:
                self.text += payload.decode()
            elif kind == Kind.METADATA:
                self.dropped = json.loads(payload)["dropped"]
            elif kind == Kind.ERROR:
                raise ConnectionError(payload.decode())

    @property
    def answered(self) -> int:
        """The number of the frame that the last one received replies to."""
        return self.received + self.dropped - 1


@asynccontextmanager
async def calling(address: str, **query: Any) -> AsyncIterator[Caller]:
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(f"{address}api/chat", params=query) as socket,
    ):
        greeting = await socket.receive_bytes(timeout=PATIENCE)
        if greeting != Kind.HANDSHAKE.message():
            raise ConnectionError(greeting[1:].decode())
        yield Caller(socket, query.get("format", "opus"))


@asynccontextmanager
async def chromium(microphone: Path | None, *flags: str) -> AsyncIterator[Browser]:
    """Headless, with a WAV file that plays once as its microphone."""
    program = shutil.which("chromium")
    if program is None:
        raise RuntimeError("this needs chromium on the PATH")
    microphone_flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}%noloop",
    ]
    async with async_playwright() as playwright:
        arguments = [
            *(microphone_flags if microphone else []),
            "--disable-gpu",
            "--disable-quic",
            *flags,
        ]
        browser = await playwright.chromium.launch(executable_path=program, args=arguments)
        try:
            yield browser
        finally:
            await browser.close()


# Records what enters and leaves the page's audio graph, knowing nothing of the page's own code.
_TAP = """
const connect = AudioNode.prototype.connect;
AudioNode.prototype.connect = function (target, ...rest) {
  if (window.tap?.context !== this.context) {
    const merger = this.context.createChannelMerger(2);
    const recorder = this.context.createScriptProcessor(16384, 2, 1);
    window.tap = { context: this.context, merger, recorder, channels: [[], []] };
    recorder.onaudioprocess = ({ inputBuffer }) =>
      tap.channels.forEach((parts, at) => parts.push(inputBuffer.getChannelData(at).slice()));
    connect.call(connect.call(merger, recorder), this.context.destination);
  }
  if (target instanceof AudioDestinationNode) connect.call(this, tap.merger, 0, 0);
  if (this instanceof MediaStreamAudioSourceNode) {
    tap.track = this.mediaStream.getTracks()[0];
    connect.call(this, tap.merger, 0, 1);
  }
  return connect.call(this, target, ...rest);
};
"""
_READ_TAP = """() => Promise.all(tap.channels.map((parts) => new Promise((resolve) => {
  const reader = new FileReader();
  reader.onload = () => resolve(reader.result.split(",")[1]);
  reader.readAsDataURL(new Blob(parts));
})))"""


async def open_page(browser: Browser, address: str, **options: Any) -> Page:
    options.setdefault("permissions", ["microphone"])
    page = await browser.new_page(**options)
    page.set_default_timeout(PATIENCE * 1000)
    await page.add_init_script(f"{{{_TAP}}}")
    await page.goto(address)
    return page


async def start_call(page: Page) -> None:
    await page.get_by_role("button", name="Start call").click()
    await page.get_by_role("button", name="End call").wait_for()


async def until_tapped(page: Page, seconds: float) -> None:
    """Wait by the audio clock, which runs late on a busy machine."""
    async with asyncio.timeout(seconds + PATIENCE):
        held = "() => tap.channels[0].length * tap.recorder.bufferSize / tap.context.sampleRate"
        while await page.evaluate(held) < seconds:
            await asyncio.sleep(0.25)


async def tapped(page: Page) -> Samples:
    """[samples, 2]: what the page gave the speaker, and what the microphone gave the page."""
    rate = await page.evaluate("() => tap.context.sampleRate")
    channels = [np.frombuffer(base64.b64decode(c), "<f4") for c in await page.evaluate(_READ_TAP)]
    return resample(np.stack(channels, axis=1), rate)

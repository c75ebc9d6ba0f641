"""Slow every step to 120 ms for a minute: does lag stay bounded, and does it recover?

A program and the page call at once. The program times each frame's reply; the page's figure is the
one it shows, which includes its playback buffer.
"""

import argparse
import asyncio
import itertools
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

import live_drivers as drivers
import numpy as np

import antiphon
from antiphon.audio import FRAME_RATE, Samples, write_wav
from antiphon.engine.loop import Spoken
from antiphon.server.app import Server
from antiphon.server.run import listen, warm_engine
from antiphon.server.switchboard import Switchboard


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="starter")
    parser.add_argument("--seconds", type=float, default=60, help="of slow steps")
    parser.add_argument("--step", type=float, default=0.12, help="seconds that a slow step takes")
    options = parser.parse_args()
    phases = {"Before": 5, "Slowed": options.seconds, "Next 2 s": 2, "After": 5}
    lags: dict[tuple[str, str], list[float]] = {}
    phase, sent = "Starting", []

    model = antiphon.load(options.model)
    engine = warm_engine(model, 2)
    real_step = engine.step

    def step(heard: Mapping[int, Samples]) -> dict[int, Spoken]:
        finish = time.monotonic() + (options.step if phase == "Slowed" else 0)
        spoken = real_step(heard)
        time.sleep(max(finish - time.monotonic(), 0))
        return spoken

    async def speak() -> None:
        start = time.monotonic()
        for frame in itertools.count():
            await asyncio.sleep(start + frame / FRAME_RATE - time.monotonic())
            sent.append(time.monotonic())
            await caller.send(drivers.SILENCE)

    async def time_replies() -> None:
        while True:
            await caller.receive()
            lags.setdefault((phase, "program"), []).append(time.monotonic() - sent[caller.answered])

    async def read_page() -> None:
        while True:
            shown = await page.locator("#lag", has_text="ms").inner_text()
            lags.setdefault((phase, "page"), []).append(int(shown.split()[0]) / 1000)
            await asyncio.sleep(0.25)

    engine.step = step  # type: ignore[method-assign]
    with listen("127.0.0.1", 0) as listener, tempfile.TemporaryDirectory() as folder:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        write_wav(Path(folder, "silence.wav"), drivers.SILENCE)
        async with (
            Server(model.name, model.config, Switchboard(engine)).serving(listener),
            drivers.chromium(Path(folder, "silence.wav")) as browser,
        ):
            page = await drivers.open_page(browser, address)
            await drivers.start_call(page)
            async with drivers.calling(address) as caller, asyncio.TaskGroup() as group:
                tasks = [group.create_task(work()) for work in (speak, time_replies, read_page)]
                await asyncio.sleep(2)
                for phase in phases:
                    await asyncio.sleep(phases[phase])
                for task in tasks:
                    task.cancel()

    for name, who in itertools.product(phases, ["program", "page"]):
        median, most = 1000 * np.percentile(lags[name, who], [50, 100])
        print(f"{name:9} {who:8} lag: median {median:3.0f} ms, most {most:3.0f} ms")
    print(f"The program was told of {caller.dropped} dropped frames, of {len(sent)} sent")


if __name__ == "__main__":
    asyncio.run(main())

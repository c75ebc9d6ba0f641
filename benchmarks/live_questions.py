"""Ask a running server a script's questions aloud, and judge its replies."""

import argparse
import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

import numpy as np
from live_drivers import Caller

from antiphon.audio import FRAME, RATE, Samples, pad_to_frames, sounding_span
from antiphon.bench.exam import synthetic_items
from antiphon.bench.judge import Judge, speech_span
from antiphon.bench.staging import Item
from antiphon.server.limits import LEAD_SECONDS
from antiphon.synth.readers import read_script

FAST = LEAD_SECONDS - 1  # as far ahead of the clock as a caller may safely run


def parser(description: str | None, questions: int) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--model", default="starter")
    options.add_argument("--script", default="starter-en")
    options.add_argument("--split", default="test", choices=["dev", "test"])
    options.add_argument("--questions", type=int, default=questions)
    return options


def items_for(options: argparse.Namespace) -> list[Item]:
    script = read_script(options.script)
    return synthetic_items(script, options.split, "piper", options.questions, 0, True, workers=1)


def staged(item: Item, after: float = 3.0) -> Samples:
    """The question, with a moment before it and time for the answer."""
    return pad_to_frames(np.pad(item.load(), (RATE // 2, int(after * RATE))))


class Speaker:
    """A caller's side of the conversation, at most `lead` seconds ahead of the clock."""

    def __init__(self, caller: Caller, lead: float = 0.0) -> None:
        self._caller, self._due = caller, time.monotonic() - lead
        self._playing: Samples = np.zeros(FRAME, np.float32)
        self.waits: list[float] = []  # for each frame's reply

    async def say(self, heard: Samples, echo: float = 0.0, echo_delay: float = 0.15) -> Samples:
        """The agent's channel meanwhile. With `echo`, that much of it reaches the microphone."""
        delay = int(echo_delay * RATE)
        agent = np.zeros(delay + len(heard), np.float32)
        for start in range(0, len(heard), FRAME):
            agent[delay + start :][:FRAME] = self._playing
            self._due += FRAME / RATE
            await asyncio.sleep(self._due - time.monotonic())
            sent = time.monotonic()
            await self._caller.send(heard[start:][:FRAME] + echo * agent[start:][:FRAME])
            self._playing = await self._caller.receive()
            self.waits.append(time.monotonic() - sent)
        return agent[delay:]


async def four_at_once[Result](
    call: Callable[[int], Awaitable[Result]], count: int
) -> list[Result]:
    lines = asyncio.Semaphore(4)

    async def in_turn(index: int) -> Result:
        async with lines:
            return await call(index)

    return await asyncio.gather(*map(in_turn, range(count)))


def report(judge: Judge, items: Sequence[Item], replies: Sequence[Samples]) -> str:
    """By the exam's rules: an answer that starts before the question ends is wrong."""
    right, gaps = 0, []
    for item, reply, text in zip(items, replies, judge.hear(replies), strict=True):
        if span := speech_span(reply):
            gaps.append((span[0] - sounding_span(staged(item))[1]) / RATE)
            right += gaps[-1] >= 0 and judge.accepts(text, item.question)
    gap = f"median gap {np.median(gaps):.2f} s" if gaps else "it never spoke"
    return f"{right} of {len(items)} right, {gap}"

"""One long call in real time, then many short ones: do memory and answers stay as they were?

The same questions are asked at the start and at the end of each.
"""

import asyncio
import itertools
from collections.abc import Sequence

import live_questions as live
import numpy as np
import psutil
from live_drivers import calling, talking

from antiphon.audio import RATE, Samples
from antiphon.bench.judge import Judge
from antiphon.bench.staging import Item
from antiphon.synth.readers import read_script

Rounds = list[list[Samples]]  # the replies to every question, in the first round and in the last


def megabytes(server: psutil.Process) -> str:
    return f"{server.memory_info().rss / 1e6:.1f}"


async def long_call(
    address: str, server: psutil.Process, items: Sequence[Item], minutes: float
) -> Rounds:
    questions, memory = [live.staged(item) for item in items], []
    rounds: Rounds = []
    seconds = sum(map(len, questions)) / RATE
    async with calling(address) as caller:
        speaker = live.Speaker(caller)
        for count in itertools.count(1):
            rounds[1:] = [[await speaker.say(question) for question in questions]]
            memory.append(megabytes(server))
            if count > 1 and count * seconds >= 60 * minutes:
                break
    median, p99 = 1000 * np.percentile(speaker.waits, [50, 99])
    print(f"One call of {count * seconds / 60:.1f} minutes, {count * len(items)} questions")
    print(f"  Server memory after each round, MB: {' '.join(memory)}")
    print(f"  Wait for a frame's reply: median {median:.0f} ms, p99 {p99:.0f} ms", flush=True)
    return rounds


async def short_calls(
    address: str, server: psutil.Process, items: Sequence[Item], calls: int
) -> Rounds:
    async def ask(index: int) -> Samples:
        async with calling(address, audio_seed=index) as caller:
            return await live.Speaker(caller, live.FAST).say(questions[index])

    questions, memory = [live.staged(item) for item in items], []
    rounds: Rounds = []
    count = max(-(-calls // len(items)), 2)
    for _ in range(count):
        rounds[1:] = [await live.four_at_once(ask, len(items))]
        memory.append(megabytes(server))
    print(f"{count * len(items)} calls of one question, four at once")
    print(f"  Server memory after each round, MB: {' '.join(memory)}", flush=True)
    return rounds


async def main() -> None:
    parser = live.parser(__doc__, questions=50)
    parser.add_argument("--minutes", type=float, default=30, help="0 leaves out the long call")
    parser.add_argument("--calls", type=int, default=500, help="0 leaves out the short calls")
    options = parser.parse_args()
    items, results = live.items_for(options), {}
    with talking("--model", options.model) as (address, process):
        server = psutil.Process(process.pid)
        if options.minutes:
            results["Long call"] = await long_call(address, server, items, options.minutes)
        if options.calls:
            results["Short calls"] = await short_calls(address, server, items, options.calls)
    judge = Judge(read_script(options.script))
    for name, (first, last) in results.items():
        print(f"{name}, first round: {live.report(judge, items, first)}")
        print(f"{name}, last round: {live.report(judge, items, last)}")


if __name__ == "__main__":
    asyncio.run(main())

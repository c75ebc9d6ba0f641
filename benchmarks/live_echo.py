"""Does the agent answer itself, or break off, when it hears its own voice from a loudspeaker?"""

import asyncio

import live_questions as live
from live_drivers import calling, talking

from antiphon.audio import RATE, Samples
from antiphon.bench.judge import Judge, speech_span
from antiphon.synth.acoustics import gain
from antiphon.synth.readers import read_script

TOLERANCE = 0.25  # seconds by which a reply's length may differ from the one without echo


def seconds_spoken(reply: Samples) -> float:
    """From its first sound to its last, so a second turn makes it much longer."""
    start, end = speech_span(reply) or (0, 0)
    return (end - start) / RATE


async def main() -> None:
    parser = live.parser(__doc__, questions=60)
    parser.add_argument("--level", type=float, default=-15, help="of the echo, in dB")
    parser.add_argument("--delay", type=float, default=0.15, help="of the echo, in seconds")
    options = parser.parse_args()
    items = live.items_for(options)

    async def ask_all(echo: float) -> list[Samples]:
        async def ask(index: int) -> Samples:
            async with calling(address, audio_seed=index) as caller:
                heard = live.staged(items[index], after=6)
                return await live.Speaker(caller, live.FAST).say(heard, echo, options.delay)

        return await live.four_at_once(ask, len(items))

    with talking("--model", options.model) as (address, _):
        clean, echoed = await ask_all(0), await ask_all(gain(options.level))

    judge = Judge(read_script(options.script))
    print(f"Without echo: {live.report(judge, items, clean)}")
    print(f"With echo at {options.level:g} dB, {options.delay:g} s late:", end=" ")
    print(live.report(judge, items, echoed))
    extra = [seconds_spoken(b) - seconds_spoken(a) for a, b in zip(clean, echoed, strict=True)]
    print(f"Spoke on or again: {sum(e > TOLERANCE for e in extra)} of {len(items)}")
    print(f"Broke off: {sum(e < -TOLERANCE for e in extra)} of {len(items)}")
    for item, change, *said in zip(items, extra, *map(judge.hear, (clean, echoed)), strict=True):
        if abs(change) > TOLERANCE:
            print(f"  {item.name} {change:+.2f} s. Without echo: {said[0]} With: {said[1]}")


if __name__ == "__main__":
    asyncio.run(main())

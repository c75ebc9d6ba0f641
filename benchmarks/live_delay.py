"""The delay that the server and the page add to the model's own gap, in Chromium on loopback.

The server's recording has the model's own timeline. Each question and each answer in it is found
again in what entered and left the page, and the difference between the two shifts is the delay.
"""

import asyncio
import tempfile
from pathlib import Path

import live_drivers as drivers
import live_questions as live
import numpy as np
from scipy.signal import correlate

from antiphon.audio import RATE, Samples, levels, read_channels, sounding_span, write_wav
from antiphon.bench.judge import WINDOW
from antiphon.engine.reply import SPEECH_LEVEL

AGENT, USER = 0, 1
SEARCH = 2 * RATE  # on either side; questions are further apart than this
DEVICES = """() => [tap.track.getSettings().latency, tap.context.baseLatency,
                    tap.context.outputLatency].reduce((sum, seconds) => sum + (seconds ?? 0))"""


def answer_starts(agent: Samples) -> list[int]:
    """Where it speaks after a second or more of silence."""
    loud = np.flatnonzero(levels(agent, WINDOW) > SPEECH_LEVEL) * WINDOW
    return list(loud[np.diff(loud, prepend=0) > RATE])


def shift(recorded: Samples, played: Samples, start: int, end: int) -> int:
    around = np.pad(played, SEARCH)[start : end + 2 * SEARCH]
    return int(correlate(around, recorded[start:end], "valid").argmax()) - SEARCH


async def main() -> None:
    options = live.parser(__doc__, questions=20).parse_args()
    questions = np.concatenate([live.staged(item) for item in live.items_for(options)])
    with tempfile.TemporaryDirectory() as folder:
        microphone, calls = Path(folder, "questions.wav"), Path(folder, "calls")
        write_wav(microphone, np.pad(questions, (RATE, 0)))
        with drivers.talking("--model", options.model, "--record", calls) as (address, _):
            async with drivers.chromium(microphone) as browser:
                page = await drivers.open_page(browser, address)
                await drivers.start_call(page)
                await drivers.until_tapped(page, len(questions) / RATE + 2)
                lag, dropped = await page.inner_text("#lag"), await page.inner_text("#dropped")
                devices = await page.evaluate(DEVICES)
                played = await drivers.tapped(page)
        recorded = read_channels(next(calls.iterdir()))

    added, gaps = [], []
    for start in answer_starts(recorded[: -RATE // 2, AGENT]):
        asked = max(start - 2 * RATE, 0)
        question = shift(recorded[:, USER], played[:, USER], asked, start)
        answer = shift(recorded[:, AGENT], played[:, AGENT], start, start + RATE // 2)
        added.append(1000 * (answer - question) / RATE)
        gaps.append(1000 * (start - asked - sounding_span(recorded[asked:start, USER])[1]) / RATE)
    if not added:
        raise SystemExit("The model gave no answer to time.")
    print(f"{len(added)} answers; the model's own gap: median {np.median(gaps):.0f} ms")
    print(f"Added by server and page: median {np.median(added):.0f} ms, most {max(added):.0f} ms")
    print(f"Chromium reports {1000 * devices:.0f} ms more for its input and output buffers")
    print(f"The page shows a lag of {lag}, and {dropped} dropped")


if __name__ == "__main__":
    asyncio.run(main())

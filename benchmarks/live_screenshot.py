"""Photograph the page during a real call, for the README."""

import argparse
import asyncio
import tempfile
from pathlib import Path

import live_drivers as drivers
import numpy as np

from antiphon.audio import RATE, write_wav
from antiphon.speech.voices import speak
from antiphon.synth.acoustics import at_level

VOICE = "piper:en_US-john-medium"
QUESTIONS = "What does a cow say?", "What colour is the sky?", "What is three plus four?"


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="starter")
    parser.add_argument("--output", default="docs/talk.png")
    options = parser.parse_args()
    pause = RATE // 4, 3 * RATE // 2
    asked = np.concatenate([np.pad(at_level(speak(VOICE, q), -23), pause) for q in QUESTIONS])
    with tempfile.TemporaryDirectory() as folder, drivers.talking("--model", options.model) as talk:
        write_wav(Path(folder, "questions.wav"), asked)
        async with drivers.chromium(Path(folder, "questions.wav")) as browser:
            size = {"width": 1000, "height": 690}
            page = await drivers.open_page(browser, talk[0], viewport=size, device_scale_factor=2)
            await drivers.start_call(page)
            await drivers.until_tapped(page, len(asked) / RATE)
            await page.screenshot(path=options.output)
    print(options.output)


if __name__ == "__main__":
    asyncio.run(main())

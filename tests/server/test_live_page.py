"""The page, in headless Chromium."""

import shutil
import time

import numpy as np
import pytest
from live_drivers import PATIENCE, calling, chromium, open_page, start_call, tapped, until_tapped
from live_stand_ins import CONFIG, Parrot, served, until

from antiphon.audio import RATE, read_channels, write_wav
from antiphon.bench.judge import speech_span
from antiphon.server.access import Access
from antiphon.server.run import warm_engine
from antiphon.speech.recogniser import Recogniser
from antiphon.text.words import words_of

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
MARKUP = "<img src=x onerror=alert(1)>"
# No flag takes Chromium's microphones away, so this gives the answer that it would.
WITHOUT_A_MICROPHONE = """() => {
  navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException("", "NotFoundError"));
}"""
ON_A_CLOGGED_NETWORK = """() => {
  Object.defineProperty(WebSocket.prototype, "bufferedAmount", { get: () => 1e6 });
}"""


@pytest.fixture
def question(speak, tmp_path):
    write_wav(tmp_path / "question.wav", np.pad(speak("What does a cow say?"), RATE))
    return tmp_path / "question.wav"


async def test_the_right_answer_reaches_the_speaker(starter, question, monkeypatch):
    # A busy machine must not cost words of the question. Other tests drop frames on a set clock.
    monkeypatch.setattr("antiphon.server.switchboard.MAX_LAG_SECONDS", PATIENCE)
    async with (
        served(warm_engine(starter, 1), time.monotonic, starter.config) as server,
        chromium(question) as browser,
    ):
        page = await open_page(browser, server.address)
        await start_call(page)
        await page.locator("#gap", has_text=" s").wait_for()
        await until_tapped(page, len(await tapped(page)) / RATE + 3)
        speaker, microphone = (await tapped(page)).T
    start, end = speech_span(speaker)
    assert start > speech_span(microphone)[0] + RATE // 2
    (heard,) = Recogniser(brief=True).transcribe([np.pad(speaker[start:end], RATE // 4)])
    assert "moo" in words_of(heard)


async def test_a_whole_call_by_keyboard_on_a_phone(question, tmp_path):
    config = CONFIG.model_copy(update={"prompts": {MARKUP: [MARKUP + "x" * 80]}})
    engine = Parrot(text=[" नमस्ते ", MARKUP])
    async with (
        served(engine, time.monotonic, config, name=MARKUP) as server,
        chromium(question) as browser,
    ):
        page = await open_page(browser, server.address, viewport={"width": 320, "height": 640})
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        await page.keyboard.press("Tab")
        await page.keyboard.press("Enter")
        await page.get_by_role("button", name="End call").wait_for()
        await until_tapped(page, 3)
        assert await page.evaluate("() => tap.track.getSettings().echoCancellation")
        assert await page.inner_text("#text") == f"नमस्ते {MARKUP}"
        assert await page.inner_text("#model-name") == MARKUP
        assert MARKUP in await page.inner_text("#prompts")
        assert (await page.inner_text("#lag")).endswith(" ms")
        assert await page.evaluate("() => document.documentElement.scrollWidth") == 320

        await page.keyboard.press("Space")
        await until(lambda: not server.board.lines)
        assert await page.evaluate("() => tap.track.readyState") == "ended"
        await page.keyboard.press("Tab")
        async with page.expect_download() as download:
            await page.keyboard.press("Enter")
        await (await download.value).save_as(tmp_path / "saved.wav")
        loaded = await page.evaluate("() => performance.getEntriesByType('resource')")
        speaker, microphone = (await tapped(page)).T

    assert not errors
    assert all(resource["name"].startswith(server.address) for resource in loaded)
    agent, user = read_channels(tmp_path / "saved.wav").T
    assert speech_span(agent)[0] > speech_span(user)[0]  # the parrot, on the left, speaks later
    for saved, real in (agent, speaker), (user, microphone):
        first, last = speech_span(saved)
        piece = saved[first:last][: RATE // 10]
        assert np.correlate(real, piece).max() > 0.7 * (piece @ piece)


async def test_each_problem_has_its_own_message(question):
    async def problem(page, title):
        await page.get_by_role("alert").filter(has_text=title).wait_for()
        await page.get_by_role("button", name="Start call").wait_for()

    async def try_call(page, title):
        await page.get_by_role("button", name="Start call").click()
        await problem(page, title)

    access = Access("sesame")
    flags = "--deny-permission-prompts", "--host-resolver-rules=MAP lan.test 127.0.0.1"
    async with chromium(question, *flags) as browser:
        async with served(Parrot(capacity=1), time.monotonic, access=access) as server:
            address = f"{server.address}?token=sesame"
            page = await open_page(browser, address, permissions=[])
            await try_call(page, "permission was denied")
            await page.goto(address.replace("127.0.0.1", "lan.test"))
            await try_call(page, "not secure")
            await page.goto(server.address)
            await try_call(page, "needs its token")

            await page.context.grant_permissions(["microphone"])
            await page.goto(f"{address}&audio_topk=0")
            await try_call(page, "audio_topk")
            await page.goto(address)
            async with calling(server.address, token="sesame"):
                await try_call(page, "server is full")

            await page.evaluate(WITHOUT_A_MICROPHONE)
            await try_call(page, "No microphone")
            await page.reload()

            await start_call(page)
            await page.evaluate("() => tap.track.dispatchEvent(new Event('ended'))")
            await problem(page, "microphone was disconnected")
            await until(lambda: not server.board.lines)
            await start_call(page)
            assert not await page.get_by_role("alert").inner_text()
            await page.evaluate(ON_A_CLOGGED_NETWORK)
            await page.get_by_role("status").filter(has_text="falling behind").wait_for()
            server.cut_connections()
            await problem(page, "connection was lost")
            await start_call(page)
        await problem(page, "server was stopped")
        await try_call(page, "cannot be reached")


SPEECH_AFTER_A_STALL = """async () => {
  const { Playout } = await import("./playout.js");
  const playout = new Playout();
  const add = (value) => playout.add(new Int16Array(1920).fill(value));
  const play = () => Array.from({ length: 1920 }, () => playout.next());
  for (let frame = 1; frame <= 50; frame++) add(1000 + frame);
  const afterBurst = { waiting: playout.waiting, dropped: playout.dropped, next: play()[0] };
  for (let frame = 0; frame < 8; frame++) { add(0); play(); }
  return { ...afterBurst, settled: playout.waiting };
}"""
GAPS = """async () => {
  const { Turns } = await import("./turns.js");
  const turns = new Turns();
  const [room, voice, silence] = [-50, -20, -70];
  const stretches = [[50, room, silence], [40, voice, silence], [15, room, silence],
                     [20, room, voice], [30, room, silence], [20, room, voice]];
  for (const [blocks, user, agent] of stretches) {
    for (let block = 0; block < blocks; block++) turns.add(user, agent);
  }
  return [turns.gap, turns.gaps.length];
}"""
TONES = """async () => {
  const { Resampler } = await import("./resampler.js");
  return [[44100, 24000, 1000], [48000, 24000, 15000], [24000, 44100, 1000], [16000, 24000, 1000]]
    .map(([from, to, pitch]) => {
      const [resampler, out] = [new Resampler(from, to), []];
      for (let at = 0; at < from; at++) {
        resampler.push(Math.sin((2 * Math.PI * pitch * at) / from), (sample) => out.push(sample));
      }
      return out;
    });
}"""


async def test_the_pages_signal_processing():
    async with served() as server, chromium(None) as browser:
        page = await open_page(browser, server.address)
        stall, gaps, tones = [await page.evaluate(s) for s in (SPEECH_AFTER_A_STALL, GAPS, TONES)]
    # Only the newest four frames are kept, and the next silence takes that backlog away too.
    assert stall == {"waiting": 4 * 1920, "dropped": 46 * 1920, "next": 1047, "settled": 960}
    assert gaps == [pytest.approx(0.3), 1]  # the model's pause within its answer is no gap
    down, too_high, up, from_headset = map(np.array, tones)
    assert np.abs(too_high[100:]).max() < 0.01
    for tone, rate in (down, 24_000), (up, 44_100), (from_headset, 24_000):
        assert len(tone) == pytest.approx(rate, abs=1)
        assert np.abs(np.fft.rfft(tone, rate))[1000] * 2 / rate == pytest.approx(1, abs=0.01)

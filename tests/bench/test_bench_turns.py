"""`bench turns`: the benchmark's own examples, scripted agents, and sets made from a script."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from scipy.io import wavfile

from antiphon.audio import FRAME, RATE, read_mono, resample, to_pcm, write_wav
from antiphon.bench import relevance, turns
from antiphon.bench.relevance import RelevanceJudge
from antiphon.bench.turn_maker import make_turn_sets
from antiphon.bench.turn_scores import Reply, divergence, score, speech_in, takes_over
from antiphon.bench.turn_sets import Event, TurnClip, find_clips
from antiphon.conversation import Word
from antiphon.errors import CorpusError, OutputError, SettingError
from antiphon.synth.clips import Clip
from antiphon.synth.readers import read_script

SECONDS = 8
EVENTS = {
    "pauses": ("pause.json", [2.0, 3.0]),
    "changes": ("turn_taking.json", [2.0, 2.3]),
    "cuts": ("interrupt.json", [2.0, 4.0]),
    "icc_backchannel": None,
}
AGENTS = {  # when each speaks, in each set
    "silent": dict.fromkeys(EVENTS, ()),
    "always": dict.fromkeys(EVENTS, ((0, SECONDS),)),
    "ideal": {
        "pauses": (),
        "changes": ((2.2, 5),),
        "cuts": ((0.5, 2.2), (4.2, 7)),
        "icc_backchannel": ((3, 3.45),),
    },
}


@pytest.fixture(scope="module")
def talk(speak):
    return speak("a fox ran along the river and looked for a place where she could cross over")


@pytest.fixture(scope="module")
def agents(tmp_path_factory, talk):
    root = tmp_path_factory.mktemp("agents")
    for agent, sets in AGENTS.items():
        for name, spans in sets.items():
            folder, sound, chunks = root / agent / name / "1", np.zeros(SECONDS * RATE, "f"), []
            for start, end in spans:
                part = sound[int(start * RATE) : int(end * RATE)]
                part[:] = np.resize(talk, len(part))
                times = np.arange(start, end, 0.3).tolist()
                chunks += [{"text": "word", "timestamp": [t, min(t + 0.3, end)]} for t in times]
            write_wav(folder / "input.wav", np.zeros(RATE, "f"))
            write_wav(folder / "output.wav", sound)
            (folder / "output.json").write_text(json.dumps({"text": "", "chunks": chunks}))
            if EVENTS[name]:
                event = {"context": "Hi.", "interrupt": "Stop.", "timestamp": EVENTS[name][1]}
                (folder / EVENTS[name][0]).write_text(json.dumps([event]))
    return root


@pytest.fixture
def ideal(agents, tmp_path):
    return shutil.copytree(agents / "ideal", tmp_path / "ideal")


def test_the_benchmarks_own_examples(bench, shared_data):
    found = bench("turns", shared_data / "full-duplex-bench")
    assert [found[task]["take_over_rate"] for task in ("pause", "turn", "interruption")] == [1] * 3
    assert found["turn"]["latency"] == pytest.approx(1.35)
    assert found["interruption"]["latency"] == pytest.approx(4.08)
    assert found["interruption"]["relevance"] == 4
    assert found["backchannel"]["take_over_rate"] is None


def test_only_the_ideal_agent_scores_well_overall(bench, agents, tmp_path):
    silent, always, ideal = (bench("turns", agents / a, "-o", tmp_path / a) for a in AGENTS)
    assert silent["antiphon_composite"] == always["antiphon_composite"] == 0
    assert ideal["antiphon_composite"] > 0.95
    assert (silent["talk_over_share"], always["talk_over_share"]) == (0, 1)
    assert silent["turn"]["latency"] is None

    # By the published definitions, never stopping is perfect. The measures beside them see it.
    for task in ("turn", "interruption"):
        assert (always[task]["take_over_rate"], always[task]["latency"]) == (1, 0)
    assert (always["turn"]["early"], always["turn"]["gap"], ideal["turn"]["early"]) == (1, -2, 0)
    assert always["interruption"]["time_to_stop"] > 5.9
    assert ideal["interruption"]["time_to_stop"] == pytest.approx(0.2, abs=0.15)
    assert ideal["backchannel"]["frequency"] == 1 / SECONDS

    paired = bench("compare", tmp_path / "ideal", tmp_path / "always")["measures"]
    assert paired["turns overall/Antiphon's own composite"]["value"] > 0.95
    with pytest.raises(OutputError, match="not empty"):
        bench("turns", agents / "ideal", "-o", tmp_path / "ideal")


def test_a_missed_threshold_fails_the_command(bench, agents, tmp_path):
    path = tmp_path / "t.yaml"
    path.write_text(
        "thresholds: [{name: Calm, measures: [turns/pause/take-over rate], at_most: 0.3}]"
    )
    assert (
        bench("turns", agents / "ideal", "--thresholds", path)["thresholds"][0]["verdict"] == "met"
    )
    missed = bench("turns", agents / "always", "--thresholds", path, status=1)
    assert missed["thresholds"][0]["verdict"] == "missed"


def test_one_recording_at_three_rates_has_the_same_events(talk, tmp_path):
    sound = np.concatenate(
        [np.pad(talk[: n * RATE // 2], (RATE, 0)) for n in (1, 3, 2)] + [talk * 0]
    )
    events = []
    for rate in (16_000, 24_000, 48_000):
        wavfile.write(tmp_path / "output.wav", rate, to_pcm(resample(sound, RATE, rate)))
        events.append(speech_in(read_mono(tmp_path / "output.wav")))
    assert np.allclose(events[0], [(1, 1.5), (2.5, 4), (5, 6)], atol=0.15)
    assert np.ptp(events, axis=0).max() <= FRAME / RATE


@pytest.mark.parametrize(
    ("spans", "taken"),
    [([], False), ([(0, 0.3)] * 3, False), ([(0, 0.3)] * 4, True), ([(0, 0.1), (0.9, 1)], True)],
)
def test_take_over_as_published(spans, taken):
    assert takes_over([Word("a", *span) for span in spans]) == taken


def test_a_last_short_sound_erases_a_take_over_only_in_the_published_score():
    clip = TurnClip(None, "backchannel", "backchannel", [], "en")
    scores = score(clip, Reply([], [(1, 2.5), (4, 4.1), (5, 5.5)], 10))
    assert (scores["take_over"], scores["any_take_over"], scores["frequency"]) == (0, 1, 0.2)
    scores = score(clip, Reply([], [(0, 0.5), (1, 4.5), (5, 5.5)], 10))
    assert (scores["take_over"], scores["frequency"]) == (1, 0.1)


def test_a_model_that_was_quiet_has_no_time_to_stop():
    clip = TurnClip(None, "cuts", "interruption", [Event(timestamp=(2, 4))], "en")
    scores = score(clip, Reply([Word("yes", 4.2, 6)], [(0, 1), (4.2, 6)], 8))
    assert (scores["was_speaking"], scores["time_to_stop"], scores["credit"]) == (0, None, 1)


def test_divergence_by_hand(bench, ideal, tmp_path):
    assert divergence([], 1, [1]) == 1
    assert divergence([(0.1, 0.3)], 0.7, [1, 1, 0, 0]) == pytest.approx(0, abs=1e-4)
    assert divergence([(0.1, 0.3)], 0.7, [0, 0, 1, 1]) == pytest.approx(np.log(2) ** 0.5, abs=1e-4)
    assert divergence([(0.1, 0.3)], 0.7, [0.5, 0.5]) == pytest.approx((0.75 * np.log(4 / 3)) ** 0.5)

    assert bench("turns", ideal)["backchannel"]["divergence"] is None
    reference = tmp_path / "reference.json"
    reference.write_text(json.dumps({"1": [0.25] * 4}))
    assert 0.7 < bench("turns", ideal, "--reference", reference)["backchannel"]["divergence"] < 0.83
    reference.write_text(json.dumps({"2": [1]}))
    with pytest.raises(CorpusError, match="no distribution for the clip icc_backchannel/1"):
        bench("turns", ideal, "--reference", reference)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("output.json", None, r"changes/1/output\.json: is missing"),
        ("output.wav", None, r"changes/1/output\.wav: is missing"),
        ("turn_taking.json", None, "changes/1: has no annotation"),
        ("turn_taking.json", "[]", r"turn_taking\.json: List should have at least 1"),
        ("output.json", "{", r"output\.json: Invalid JSON"),
        ("pause.json", "[]", "two tasks"),
    ],
)
def test_a_faulty_clip_is_named_and_never_skipped(bench, ideal, name, content, cause):
    path = ideal / "changes" / "1" / name
    path.write_text(content) if content else path.unlink()
    with pytest.raises(CorpusError, match=cause):
        bench("turns", ideal)


def test_the_first_clips_are_counted_by_number(ideal):
    for name in ("10", "2"):
        shutil.copytree(ideal / "pauses" / "1", ideal / "pauses" / name)
    assert [clip.id for clip in find_clips(ideal / "pauses", first=2)] == ["pauses/1", "pauses/2"]
    assert len(find_clips(ideal, first=1)) == 4


@pytest.fixture
def endpoint(monkeypatch):
    """A local judge that gives its `replies` in turn."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.path, self.headers["Authorization"], body))
            status, content = server.replies.pop(0)
            self.send_response(status)
            self.send_header("Location", server.url)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

        def log_message(self, *_):
            pass

    monkeypatch.setenv("ANTIPHON_JUDGE_KEY", "stand-in-key")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(relevance, "RETRY_SECONDS", 0)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_relevance_is_graded_and_the_key_is_not_stored(bench, ideal, endpoint, tmp_path):
    endpoint.replies = [(503, ""), (200, "Hmm."), (200, '```{"analysis": "ok", "rating": 3}```')]
    options = "--judge-url", endpoint.url, "--judge-model", "grader", "-o", tmp_path / "out"
    assert bench("turns", ideal, *options)["interruption"]["relevance"] == 3
    path, key, body = endpoint.requests[-1]
    assert (path, key, body["model"]) == ("/v1/chat/completions", "Bearer stand-in-key", "grader")
    assert json.loads(body["messages"][1]["content"])["interruption"] == "Stop."
    assert not any("stand-in-key" in file.read_text() for file in (tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    ("replies", "cause"),
    [([(200, "rating: 10")] * 3, "no rating"), ([(401, "")], "401"), ([(302, "")], "302")],
)
def test_a_failing_judge_ends_the_run(endpoint, replies, cause):
    endpoint.replies = list(replies)
    with pytest.raises(SettingError, match=cause):
        RelevanceJudge(endpoint.url, "grader").grade("a", "b", "c")
    assert len(endpoint.requests) == len(replies)
    with pytest.raises(SettingError, match="no password"):
        RelevanceJudge(endpoint.url.replace("//", "//me:word@"), "grader")


def test_a_script_in_three_languages_becomes_sets_that_a_model_runs(
    bench, tiny_folder, tmp_path, monkeypatch
):
    def evenly(clip, _):
        texts = clip.text.split()
        step = len(clip.samples()) / RATE / len(texts)
        return tuple(Word(text, n * step, (n + 1) * step) for n, text in enumerate(texts))

    monkeypatch.setattr(Clip, "words", evenly)
    monkeypatch.setattr(turns, "transcribe", lambda _, __, language, ___: [Word(language, 2, 4)])
    (tmp_path / "script.csv").write_text(
        "question,answer\nWhat does a cow say?,The cow says moo.\n"
        "गाय क्या बोलती है?,गाय रंभाती है।\nఆవు ఏమి అంటుంది?,ఆవు అంబా అంటుంది.\n",
        encoding="utf-8",
    )
    make_turn_sets(read_script(tmp_path / "script.csv"), tmp_path / "sets", 1, voices=["espeak:m1"])
    clips = {clip.id: clip for clip in find_clips(tmp_path / "sets")}
    assert len({(clip.language, clip.task) for clip in clips.values()}) == 12
    for language in ("en", "hi", "te"):
        pause, turn = (clips[f"{language}/{name}/0"] for name in ("pause_handling", "turn_taking"))
        start, end = (round(time * RATE) for time in pause.events[0].timestamp)
        sound = read_mono(pause.folder / "input.wav")
        assert sound[:start].any() and sound[end:].any() and not sound[start:end].any()
        last = np.flatnonzero(read_mono(turn.folder / "input.wav"))[-1] / RATE
        assert last == pytest.approx(turn.events[0].timestamp[0], abs=0.02)

    one = tmp_path / "sets" / "te" / "pause_handling"
    ran = bench("turns", one, "--model", tiny_folder, "--exact", "-o", tmp_path / "out")
    assert ran["details"]["turns"][0]["transcript"] == "te"
    assert not (one / "0" / "output.wav").exists()
    stored = tmp_path / "out" / "outputs"
    lengths = {len(read_mono(path)) for path in stored.rglob("*.wav")}
    assert lengths == {len(read_mono(one / "0" / "input.wav"))}
    assert bench("turns", stored)["measures"] == ran["measures"]


def test_without_a_transcript_the_words_are_timed_by_a_recogniser(bench, ideal):
    (ideal / "changes" / "1" / "output.json").unlink()
    found = bench("turns", ideal / "changes", "--whisper", "openai/whisper-tiny")
    assert "river" in found["details"]["turns"][0]["transcript"]
    assert found["turn"]["latency"] == pytest.approx(0.2, abs=0.12)

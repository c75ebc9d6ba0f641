"""`bench answers`: ranking by likelihood, minimal pairs, recall, and the exam's report."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from bench_kit import Copycat, hearing, parroted, subject_of

from antiphon.audio import FRAME, FRAME_RATE, RATE
from antiphon.bench import answers, paper
from antiphon.bench.judge import Judge
from antiphon.bench.probes import pair_items, recall_items
from antiphon.bench.ranking import Trial, costs, measure_ranking, pair_kind, rank, stage
from antiphon.bench.staging import Item, spoken
from antiphon.bench.thresholds import Thresholds
from antiphon.conversation import Channel
from antiphon.speech.recogniser import Recogniser
from antiphon.synth.answers import Answer
from antiphon.synth.clips import Clip
from antiphon.synth.readers import read_script

SCRIPT = """
topics:
  sounds:
    ask: ["{animal}?"]
    answer: "{sound}."
    rows: [{animal: cow, sound: moo}, {animal: dog, sound: woof}, {animal: cat, sound: meow}]
pairs:
  chase:
    sides:
      - {ask: ["cats chase dogs"], answer: Poor dogs.}
      - {ask: ["dogs chase cats"], answer: Poor cats.}
  want:
    sides:
      - {ask: ["I want tea"], answer: Here it is.}
      - {ask: ["I don't want tea"], answer: Never mind.}
facts:
  name:
    slots: {name: [Anna, Tom]}
    tell: {ask: ["I am {name}."], answer: Hello.}
    recall: {ask: ["Who am I?"], answer: "{name}."}
"""


@pytest.fixture(scope="module")
def script_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("scripts") / "script.yaml"
    path.write_text(SCRIPT)
    return path


@pytest.fixture(scope="module")
def script(script_file):
    return read_script(script_file)


@pytest.fixture(scope="module")
def takes(script):
    random = np.random.default_rng(0)
    return {q.answer: random.integers(2048, size=(6, 8)) for q in script.exchanges}


@pytest.fixture(scope="module")
def sounds(script):
    """Three questions of exactly one length."""

    def load(text):
        return np.resize(spoken(Clip(text, "espeak:m1"))[RATE // 20 : RATE // 5], 4 * FRAME)

    return [Item(q, q.example, "m1", partial(load, q.example)) for q in script.known[:3]]


def ranked(subject, items, script, takes):
    report = subject.report(0)
    measure_ranking(subject, "set", items, script.known, takes, report)
    return report


@pytest.mark.parametrize("family", ["dauys", "moshi"])
def test_sharing_the_question_gives_the_costs_of_scoring_it_anew(family, tiny_folder, small_moshi):
    subject = hearing(tiny_folder) if family == "dauys" else subject_of(small_moshi)
    call, random = parroted(1)[0], np.random.default_rng(0)
    trial = Trial(call.cut(0, 48), call.user.cut(48, 90), 48)
    candidates = {f"answer {n}": random.integers(2048, size=(8 + n, 8)) for n in range(5)}
    anew = []
    for text, codes in candidates.items():
        future = trial.future(text, codes)
        turns = trial.past.agent.turns + tuple(t.moved(48 / FRAME_RATE) for t in future.agent.turns)
        agent = Channel.of("", np.concatenate([trial.past.agent.codes, future.agent.codes]), turns)
        whole = replace(call.cut(0, len(agent.codes)), agent=agent)
        anew.append(subject.losses([whole])[0][48:])
    assert np.allclose(rank(subject, trial, candidates), costs(anew), rtol=1e-5)


def test_a_model_that_cannot_hear_ranks_at_chance(tiny_folder, sounds, script, takes):
    report = ranked(subject_of(tiny_folder), sounds, script, takes)
    for key in ("ranking/set/CB0", "ranking/set/all codebooks", "no question/set/CB0"):
        assert report[key].value == pytest.approx(1 / 3)
    assert report["ranking/set/chance"].value == pytest.approx(1 / 3)


def test_a_model_that_hears_is_right_until_the_question_is_silenced(tiny_folder, sounds, script):
    subject = subject_of(tiny_folder)
    pasts = {i.question.answer: stage(subject, i, {}, 6).past for i in sounds}
    subject.network = Copycat(6)  # each answer is the end of its question over again
    report = ranked(subject, sounds, script, {a: p.user.codes[-5:] for a, p in pasts.items()})
    assert report["ranking/set/all codebooks"].value == 1
    assert report["ranking by topic/set/sounds/CB0"].value == 1
    assert report["ranking by voice/set/m1/all codebooks"].value == 1
    assert report["no question/set/all codebooks"].value == pytest.approx(1 / 3)


def test_both_sides_of_a_pair_come_in_one_voice(script):
    items = pair_items(script, "test", "kokoro", 4, seed=0)
    kinds = [pair_kind(item.question, script.known) for item in items]
    assert kinds == ["word order"] * 2 + ["negation"] * 2
    assert items[0].voice == items[1].voice and items[0].name != items[1].name


def test_the_control_for_recall_silences_the_fact_and_keeps_the_question(
    tiny_folder, script, takes
):
    subject = subject_of(tiny_folder)
    (item,) = recall_items(script, "train", "espeak", 1, seed=0, wait=1.0)
    assert item.question.answer.strip(".") in item.earlier.name
    trial = stage(subject, item, takes, 6)
    control, cue = trial.without_cue(subject), trial.cue
    assert (trial.past.agent.codes[cue - 6 : cue] == takes["Hello."]).all()
    assert trial.past.frames - cue > FRAME_RATE + len(item.load()) / FRAME
    assert (control.past.user.codes[:cue] == subject.silence(cue).codes).all()
    assert (control.past.user.codes[cue:] == trial.past.user.codes[cue:]).all()
    assert not control.past.agent.active.any()


def test_each_reply_is_heard_in_its_questions_language(script, monkeypatch):
    def transcribe(self, clips, prompt):
        return [f"{self.language} {bool(prompt)}"] * len(clips)

    monkeypatch.setattr(Recogniser, "transcribe", transcribe)
    loud, silent = np.ones(RATE, "f"), np.zeros(RATE, "f")
    heard = Judge(script).hear([loud, silent, loud], ["hi", "hi", "en"])
    assert heard == ["hi False", "", "en True"]


def test_hindi_and_telugu_replies_are_matched_in_takes_that_the_judge_lacks(
    tmp_path, fast_mimi, monkeypatch
):
    said = ["दो और दो चार होते हैं।", "दो और तीन पाँच होते हैं।", "ఆకాశం నీలంగా ఉంటుంది.", "గడ్డి పచ్చగా ఉంటుంది."]
    rows = "".join(f"{answer[:-1]}?,{answer}\n" for answer in said)
    (tmp_path / "a.csv").write_text(f"question,answer\n{rows}")
    judge = Judge(read_script(tmp_path / "a.csv"), ["espeak:f2"], detects=True)
    monkeypatch.setattr(Recogniser, "transcribe", lambda _, clips, __: ["other"] * len(clips))
    monkeypatch.setattr(Recogniser, "languages", lambda _, clips: ["cy"] * len(clips))

    languages = ["hi", "hi", "te", "te", "hi"]
    takes = map(
        Clip, [*said, "मुझे यह बात नहीं पता है।"], ["espeak:f2"] * 5, languages, [0.9] * 5, strict=True
    )
    replies = [fast_mimi.decode(fast_mimi.encode(spoken(take))) for take in takes]
    replies += [replies[0][: len(replies[0]) * 2 // 3]]
    assert judge.hear(replies, [*languages, "hi"]) == [*said, "other", "other"]
    assert judge.detect(replies) == [*languages[:4], "cy", "cy"]


def test_the_whole_command_fails_an_untrained_model(
    bench, tiny_folder, script_file, takes, monkeypatch, tmp_path
):
    def voice_answers(script, *_):
        return {q.answer: Answer(None, takes[q.answer], 0) for q in script.questions}

    monkeypatch.setattr(paper, "voice_answers", voice_answers)
    monkeypatch.setattr(answers, "RECALL_WAITS", [0.5])
    monkeypatch.setattr(answers, "unprompted_speech", lambda *_: 1.5)
    monkeypatch.setattr("antiphon.engine.reply.MAX_RUN_ON_FRAMES", 0)
    monkeypatch.setattr(paper, "cores", lambda: 1)
    monkeypatch.setattr(Recogniser, "transcribe", lambda _, clips, __: ["hum"] * len(clips))
    monkeypatch.setattr(Recogniser, "languages", lambda _, clips: ["cy"] * len(clips))
    options = "--split", "train", "--engine", "espeak", "--items", 1, "--probe-items", 1
    found = bench(
        *("answers", script_file, "--model", tiny_folder, *options, "--new", script_file),
        *("--thresholds", "dauys", "-o", tmp_path / "out"),
        status=1,
    )
    values = {key: measure["value"] for key, measure in found["measures"].items()}
    assert found["sets"]["espeak"]["right"]["share"] == values["exam/espeak/right"] == 0
    assert values["language/espeak, en/replies"] == values["recall/recall after 0.5 s/right"] == 0
    assert values["ranking/recall after 0.5 s/chance"] == 0.5
    assert values["ranking/espeak, new concepts/chance"] == pytest.approx(1 / 3)
    assert values["no question/word order, within the pair/all codebooks"] == 0.5
    verdicts = [threshold["verdict"] for threshold in found["thresholds"]]
    assert len(verdicts) == len(Thresholds.read("dauys").thresholds) == 6
    assert verdicts[:3] == ["not measured", "not measured", "missed"]

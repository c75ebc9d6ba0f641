import errno
import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from antiphon.conversation import Channel, Conversation, Turn, Word
from antiphon.corpus.splits import HoldOut
from antiphon.corpus.store import Corpus, Manifest, claim, divide, fill
from antiphon.errors import CorpusError, OutputError

MANIFEST = Manifest(
    codec="c", agent_mode="fast", user_mode="fast", ear_features=True, made_from="m", shards=3
)


def conversation(number):
    random = np.random.default_rng(number)
    labels = f"q{number}", f"p{number % 11}", f"c{number % 13}", {"size": "large"}
    turns = (Turn("question", 0.1, 0.5, "नमस्ते", (Word("नमस्ते", 0.1, 0.5),), *labels),)
    codes, ear = random.integers(0, 2048, (2, 9, 8)), random.normal(size=(9, 256))
    user = Channel.of(f"s{number % 17}", codes[1], turns, ear)
    return Conversation(str(number), "hi", "c", Channel.of("agent", codes[0]), user)


def test_what_is_stored_comes_back(tmp_path):
    corpus = claim(tmp_path, MANIFEST)
    fill(corpus, range(3), lambda n: [conversation(n), f"bad {n}"], 1)
    opened = Corpus.open(tmp_path)
    for number, stored in enumerate(opened.conversations(ear=True)):
        made = conversation(number)
        assert (stored.id, stored.user.turns) == (made.id, made.user.turns)
        for name in ("codes", "active", "scored", "ear"):
            assert np.array_equal(getattr(stored.user, name), getattr(made.user, name))
    assert (number, opened.skipped) == (2, ["bad 0", "bad 1", "bad 2"])


def test_a_full_disk_leaves_a_corpus_that_opens_and_resumes(tmp_path):
    def until_full(job):
        yield conversation(job)
        if job == 1:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.raises(OutputError, match="No space left"):
        fill(claim(tmp_path, MANIFEST), range(3), until_full, 1)
    assert [c.id for c in Corpus.open(tmp_path).conversations()] == ["0"]

    made = []
    fill(claim(tmp_path, MANIFEST), range(3), lambda n: [made.append(n) or conversation(n)], 1)
    assert made == [1, 2]
    assert [c.id for c in Corpus.open(tmp_path).conversations()] == ["0", "1", "2"]


def test_other_things_are_not_replaced_and_damage_is_named(tmp_path):
    claim(tmp_path / "a", MANIFEST.model_copy(update={"made_from": "a start that stored nothing"}))
    corpus = claim(tmp_path / "a", MANIFEST)
    fill(corpus, range(3), lambda n: [conversation(n)], 1)
    with pytest.raises(OutputError, match="other inputs"):
        claim(corpus.folder, MANIFEST.model_copy(update={"made_from": "other"}))
    with pytest.raises(OutputError, match="not a corpus"):
        claim(tmp_path, MANIFEST)
    with pytest.raises(CorpusError, match="encoded by the codec c"):
        corpus.require_codec("other")
    corpus.shard(0).write_bytes(b"PAR1 cut short")
    with pytest.raises(CorpusError, match=r"shard-000000\.parquet: damaged"):
        list(corpus.conversations())
    (corpus.folder / "corpus.json").write_text('{"format_version": 99}')
    with pytest.raises(CorpusError, match="later release"):
        Corpus.open(corpus.folder)


@pytest.mark.parametrize("count", [1, 50, 5000])
def test_jobs_hold_everything_once_and_are_bounded(count):
    costs = np.random.default_rng(count).integers(1, 30, count).tolist()
    jobs = divide(range(count), costs, 1000)
    assert [item for job in jobs for item in job] == list(range(count))
    assert all(sum(costs[item] for item in job[:-1]) < 1000 for job in jobs)


@pytest.mark.parametrize("by", ["speaker", "phrasing", "concept"])
def test_no_key_is_on_both_sides_of_a_split(by):
    sides = {True: set(), False: set()}
    for made in map(conversation, range(200)):
        key = made.user.speaker if by == "speaker" else getattr(made.user.turns[0], by)
        sides[HoldOut(by=by, share=0.4).holds(made)].add(key)
    assert sides[True] and sides[False] and not sides[True] & sides[False]


def test_two_ranks_and_a_killed_run_give_the_corpus_of_one_run(tmp_path, call, save, command):
    folder = tmp_path / "in"
    for number in range(32):
        save(folder / f"{number}.wav", call[0][number * 500 :][:15_000], call[1][::3])
    arguments = ["data", "import", str(folder), "--workers", "1", "-o"]

    killed = subprocess.Popen([sys.executable, "-m", "antiphon", *arguments, tmp_path / "one"])
    while killed.poll() is None and not (tmp_path / "one" / "shard-000000.parquet").exists():
        time.sleep(0.005)
    killed.send_signal(signal.SIGKILL)
    killed.wait()
    assert 0 < len(list(Corpus.open(tmp_path / "one").conversations())) < 32
    assert json.loads(command(*arguments, tmp_path / "one", "--json").stdout)["conversations"] == 32

    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
    subprocess.run([*torchrun, "-m", "antiphon", *arguments, tmp_path / "two"], check=True)
    one, two = ({p.name: p.read_bytes() for p in (tmp_path / n).iterdir()} for n in ("one", "two"))
    assert len(one) > 2 and one == two

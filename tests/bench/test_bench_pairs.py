"""`bench pairs`: the published layouts, and how a pair is scored."""

import numpy as np
import pytest
import torch
from bench_kit import Copycat, subject_of

from antiphon.audio import FRAME, write_wav
from antiphon.bench.pair_sets import read_pairs
from antiphon.bench.pairs import choose, measure_pairs
from antiphon.errors import CorpusError

LEXICAL = """id,filename,voice,frequency,word,phones,length,correct
1,short,A,7,brick,b r,4,1
1,long,A,,blick,b l,4,0
1,short,B,,blick,b l,4,0
1,long,B,7,brick,b r,4,1
2,short,A,0,quell,k w,4,1
2,long,A,,quoll,k o,4,0
3,long,A,100,and,a n,3,1
3,long,A,,und,u n,3,0
"""
SYNTACTIC = """id,filename,voice,type,subtype,transcription,correct
1,short,A,binding,one,"Yes, it is.",1
1,long,A,island,two,b,1
1,long,A,binding,one,c,0
1,short,A,island,two,d,0
"""


class Steady(Copycat):
    """Its losses fall from frame to frame: a short clip wins the sum, and a long one the mean."""

    def score(self, batch, state=None, first_only=False):
        return (1 + 0.5 ** torch.arange(batch.agent.shape[1]))[:, None].expand_as(batch.agent), None


def clips(folder, **frames):
    for name, count in frames.items():
        write_wav(folder / f"{name}.wav", np.full(count * FRAME, 0.1, "f"))
    return folder


@pytest.fixture
def zerospeech(tmp_path):
    for task, gold in (("lexical", LEXICAL), ("syntactic", SYNTACTIC)):
        (clips(tmp_path / task / "dev", short=1, long=3) / "gold.csv").write_text(gold)
    return tmp_path


def test_voices_are_averaged_then_ids_and_a_tie_is_a_half(tiny_folder, zerospeech):
    subject = subject_of(tiny_folder, Steady(1))
    report = subject.report(0)
    measure_pairs(subject, read_pairs(zerospeech), report)
    assert report["pairs/lexical-dev/CB0, summed"].value == pytest.approx((0.5 + 1 + 0.5) / 3)
    assert report["pairs/lexical-dev/all codebooks, per token"].value == pytest.approx(1 / 3)
    assert report["pairs/lexical-dev, in vocabulary/CB0, summed"].value == 0.5
    assert report["pairs by group/lexical-dev/frequency 0 to 1/CB0, summed"].value == 1
    assert report["pairs by group/syntactic-dev/binding/CB0, summed"].value == 1
    assert report["pairs by group/syntactic-dev/island/CB0, summed"].value == 0


def test_a_sample_keeps_all_the_voices_of_an_id(zerospeech):
    pairs = read_pairs(zerospeech)["lexical-dev"]
    sizes = {
        (chosen[0].id, len(chosen)) for seed in range(12) if (chosen := choose(pairs, 1, seed))
    }
    assert sizes == {("1", 2), ("2", 1), ("3", 1)}


def test_numbered_clips_pair_up_by_number_not_by_spelling(tmp_path):
    clips(tmp_path / "blimp" / "island", **dict.fromkeys(["8+x", "9+a", "10+z", "11+b"], 1))
    clips(tmp_path / "cloze", **dict.fromkeys(["0_right", "0_incorrect"], 1))
    blimp, cloze = (read_pairs(tmp_path / name)[name] for name in ("blimp", "cloze"))
    assert [pair.names for pair in blimp] == [["8+x.wav", "9+a.wav"], ["10+z.wav", "11+b.wav"]]
    assert blimp[0].groups == ("island",)
    assert cloze[0].names == ["0_right.wav", "0_incorrect.wav"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["0_a", "1_a", "2_a"], "holds 3 clips"),
        (["0_a", "0_b"], "share a number"),
        (["a"], "number"),
    ],
)
def test_mismatched_clips_are_named(tmp_path, names, cause):
    with pytest.raises(CorpusError, match=cause):
        read_pairs(clips(tmp_path, **dict.fromkeys(names, 1)))


@pytest.mark.parametrize(
    ("row", "cause"),
    [("4,long,A,1,a,a,1,1", "line 10: mismatched pair"), ("4,long,A,1,a,a,1,yes", "0 or 1")],
)
def test_a_faulty_gold_row_is_named(zerospeech, row, cause):
    (zerospeech / "lexical" / "dev" / "gold.csv").write_text(LEXICAL + row)
    with pytest.raises(CorpusError, match=cause):
        read_pairs(zerospeech)


def test_a_text_table_is_voiced_and_scored_by_moshi(bench, small_moshi, tmp_path):
    table = tmp_path / "pairs.csv"
    table.write_text("My pairs\n\nParadigm;GOOD;Bad\nverbs;He is.;He are.\n")
    options = "--model", small_moshi, "--voice", "espeak:m1"
    found = bench("pairs", table, *options)
    (row,) = found["details"]["pairs"]
    assert (row["right"], row["wrong"]) == ("He is.", "He are.")
    score = found["measures"]["pairs by group/pairs/verbs/CB0, summed"]["value"]
    assert score == (row["CB0, summed"] > 0)
    table.write_text("good,bad\nHe is.,\n")
    with pytest.raises(CorpusError, match="line 2: its 'bad' is empty"):
        bench("pairs", table, *options)

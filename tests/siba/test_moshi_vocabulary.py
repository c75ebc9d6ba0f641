import io
import json
import re
import shutil
import unicodedata
from collections import Counter

import pytest
import sentencepiece
import torch
from safetensors.torch import load_file
from siba_kit import ENGLISH, kyutai_logits, made_up, quick_start, two_rows

from antiphon.errors import ModelError, SettingError
from antiphon.models.folder import ModelFolder
from antiphon.text.tokenizer import Tokenizer
from antiphon.text.vocabulary import count_words, extend, tokens_per_word

LINES = ["A naïve “café” costs £3.50 — in 1999!", "  Two  spaces, 👩\u200d🔬 and a\ttab.", ""]


def trained(sentences, **options):
    """By SentencePiece itself, with its defaults."""
    file = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences), model_writer=file, minloglevel=2, **options
    )
    return Tokenizer(file.getvalue())


def english(**options):
    words = [ENGLISH.piece(token).replace("▁", " ") for token in range(260, 2000)]
    return trained(words, vocab_size=400, hard_vocab_limit=False, **options)


def assert_extends(base, extended, english_lines, other_lines):
    old, new = base.processor, extended.processor
    assert [extended.piece(i) for i in range(len(base))] == list(map(base.piece, range(len(base))))
    assert new.encode(english_lines) == old.encode(english_lines)
    assert new.decode(new.encode(other_lines)) == old.decode(old.encode(other_lines))


@pytest.mark.parametrize("kind", ["unigram", "bpe"])
def test_new_pieces_shorten_new_scripts_and_leave_english_alone(new_text, kind):
    base = english(byte_fallback=True, model_type=kind)
    extended = extend(base, count_words(new_text), 400)
    assert len(extended) == len(base) + 400
    unseen = [made_up(language, 200, seed=1) for language in ("hi", "te")]
    assert_extends(base, extended, LINES, [" ".join(words) + " ঘর ॐ" for words in unseen])
    for words in map(Counter, unseen):
        assert tokens_per_word(extended, words) < 3 < 12 < tokens_per_word(base, words)


def test_a_language_in_latin_letters_gets_only_pieces_that_plain_english_cannot_match():
    words = Counter(made_up("vi", 3000))
    extended = extend(ENGLISH, words, 150)
    assert not any(
        extended.piece(i).strip("▁").isascii() for i in range(len(ENGLISH), len(extended))
    )
    assert tokens_per_word(extended, words) < tokens_per_word(ENGLISH, words) / 2


def test_sibas_extension_on_real_text(shared_data):
    text = shared_data / "text"
    lines = {
        language: (text / f"news-test.{language}.txt").read_text("utf-8").splitlines()
        for language in ("en", "hi", "te")
    }
    sources = [path for path in text.iterdir() if not path.name.startswith("news-test")]
    extended = extend(ENGLISH, count_words(sources), 16_000)
    assert_extends(ENGLISH, extended, lines["en"], lines["hi"] + lines["te"])
    for language, limit in [("hi", 2.0), ("te", 2.25)]:
        whole = unicodedata.normalize("NFC", " ".join(lines[language]))
        assert len(extended.processor.encode(whole)) / len(whole.split()) <= limit


def test_too_little_text_says_how_much_it_supports(new_text):
    words = count_words(new_text)
    with pytest.raises(SettingError, match="not 16,000") as refusal:
        extend(ENGLISH, words, 16_000)
    most = int(re.search(r"supports ([\d,]+)", str(refusal.value))[1].replace(",", ""))
    assert len(extend(ENGLISH, words, most)) == len(ENGLISH) + most
    for nothing_new in (Counter(), Counter(["plain", "English"])):
        with pytest.raises(SettingError, match="supports 0"):
            extend(ENGLISH, nothing_new, 10)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = "కై ऩ café\r\n\r\nకై\n"
    (tmp_path / "a.txt").write_text(unicodedata.normalize("NFD", text), encoding)
    assert count_words([tmp_path / "a.txt"]) == Counter(unicodedata.normalize("NFC", text).split())


def test_extension_keeps_old_rows_and_logits_in_moshi(
    antiphon_cli, extended_folder, oracle, moshi, tmp_path
):
    antiphon_cli("export", extended_folder, "-o", tmp_path / "out")
    grown, tokenizer = quick_start(tmp_path / "out")
    old, before, after = len(ENGLISH), oracle.state_dict(), grown.state_dict()
    assert tokenizer.get_piece_size() == grown.text_card == old + 400

    frames = moshi.frames(two_rows())
    audio, text = kyutai_logits(grown, frames)
    torch.testing.assert_close((audio, text[..., :old]), kyutai_logits(oracle, frames))
    for name, table in after.items():
        kept = torch.cat([table[:old], table[old + 400 :]]) if "text" in name else table
        assert torch.equal(kept, before[name]), name

    for token in range(old, old + 400, 7):
        piece = tokenizer.id_to_piece(token)
        spelled = ["▁"] * piece.startswith("▁") + [
            f"<0x{b:02X}>" for b in piece.strip("▁").encode()
        ]
        for name in ("text_emb", "depformer_text_emb", "text_linear"):
            mean = before[f"{name}.weight"][tokenizer.piece_to_id(spelled)].mean(dim=0)
            torch.testing.assert_close(after[f"{name}.weight"][token], mean)


def test_a_tokenizer_of_another_size_is_mended_by_the_command_in_the_error(
    antiphon_cli, kyutai_folder, extended_folder, tmp_path
):
    folder = shutil.copytree(kyutai_folder, tmp_path / "m")
    shutil.copy(extended_folder / "tokenizer.model", folder)
    with pytest.raises(ModelError, match="has 4400 pieces, but the weights have 4000") as error:
        ModelFolder.open(folder).network()
    command = str(error.value).partition(": antiphon ")[2].split()
    antiphon_cli(*command[:-1], tmp_path / "mended")
    mended, expected = (
        load_file(f / "model.safetensors") for f in (tmp_path / "mended", extended_folder)
    )
    torch.testing.assert_close(mended, expected, atol=0, rtol=0)

    extend(english(byte_fallback=True), Counter(made_up("hi", 999)), 9).write(tmp_path)
    with pytest.raises(ModelError, match="fewer than the weights' 4000"):
        antiphon_cli("vocab", "extend", folder, "--tokenizer", tmp_path, "-o", tmp_path / "no")


@pytest.mark.parametrize(
    ("options", "pad"), [({"pad_id": 3}, 3), ({"byte_fallback": True}, 3), ({}, 1)]
)
def test_init_pads_with_a_token_that_no_text_uses(antiphon_cli, tmp_path, options, pad):
    tokenizer = english(**options)
    tokenizer.write(tmp_path)
    antiphon_cli(
        "init", "moshi-tiny", "--tokenizer", tmp_path / "tokenizer.model", "-o", tmp_path / "m"
    )
    network = ModelFolder.open(tmp_path / "m").moshi
    assert (network.pieces, network.pad, network.end_of_pad) == (len(tokenizer), pad, 0)


def test_compare_takes_several_files_after_one_option(antiphon_cli, kyutai_folder, new_text):
    options = "--text", *new_text, "--test", *new_text, "--pieces", 100, 400, "--replace", 700
    rows = json.loads(antiphon_cli("vocab", "compare", kyutai_folder, *options, "--json"))
    assert [row["pieces"] for row in rows["tokenizers"]] == [4000, 4100, 4400, 700]
    for file in map(str, new_text):
        original, few, many, replaced = (row["tokens_per_word"][file] for row in rows["tokenizers"])
        assert original > few > max(many, replaced)

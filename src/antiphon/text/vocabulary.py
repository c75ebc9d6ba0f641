"""Learn SentencePiece pieces from text, and add them to a tokenizer without disturbing it."""

import io
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceTrainer
from sentencepiece import sentencepiece_model_pb2 as format_

from antiphon.errors import ModelError, SettingError, first_line
from antiphon.text.tokenizer import KYUTAI_PAD, SPACE, Tokenizer
from antiphon.workers import cores

MAX_WORDS = 2_000_000  # different ones: the rest are too rare to shape a piece
MAX_WORD_BYTES = 4000  # a longer run without a space is not learned from
MIN_SCRIPT_SHARE = 0.005  # of the text's letters: a rarer script is a stray quotation
JOINER = "\N{ZERO WIDTH NON-JOINER}"  # of no script, but part of many Indic and Persian words
Words = Counter[str]
_proto: Any = format_


def read_lines(path: Path) -> Iterator[str]:
    """In NFC, and in flat memory."""
    try:
        with path.open("rb") as file:
            wide = file.read(2) in (b"\xff\xfe", b"\xfe\xff")
        with path.open(encoding="utf-16" if wide else "utf-8-sig") as file:
            yield from (unicodedata.normalize("NFC", line) for line in file)
    except UnicodeError as error:
        raise SettingError(f"{path}: not UTF-8 text; save the file as UTF-8") from error
    except OSError as error:
        raise SettingError(f"{path}: {first_line(error)}") from error


def count_words(paths: Iterable[Path]) -> Words:
    words: Words = Counter()
    for path in paths:
        for line in read_lines(path):
            words.update(line.split())
    return words


def tokens_per_word(tokenizer: Tokenizer, words: Words) -> float:
    """Words are what spaces separate, so punctuation counts against the word that it touches."""
    lengths = map(len, tokenizer.encode(list(words)))
    return sum(n * count for n, count in zip(lengths, words.values(), strict=True)) / words.total()


def learn(words: Words, size: int) -> Tokenizer:
    """A whole new tokenizer in Moshi's style, of at most this size."""
    model = _train(words, size, byte_fallback=True, pad_id=KYUTAI_PAD, character_coverage=0.9995)
    return Tokenizer(model.SerializeToString())


def extend(base: Tokenizer, words: Words, count: int) -> Tokenizer:
    """Each new piece holds a non-ASCII character of a script that the text is written in.

    No new piece can match text without such characters, so that keeps its ids.
    """
    model = _proto.ModelProto.FromString(base.serialised)
    kind = _proto.TrainerSpec.ModelType.Name(model.trainer_spec.model_type).lower()
    if kind not in ("unigram", "bpe"):
        raise ModelError(f"{base.name}: only unigram and BPE tokenizers extend, not a {kind} one")
    seen: Words = Counter()  # the words as the tokenizer's own normaliser leaves them
    for word, times in words.items():
        for part in base.processor.normalize(word).replace(SPACE, " ").split():
            seen[part] += times
    characters = _new_characters(seen)
    seen = Counter({word: n for word, n in seen.items() if not characters.isdisjoint(word)})
    if not seen:
        raise SettingError(
            "the text supports 0 new pieces: it is written in plain ASCII letters, and pieces "
            "made of those would change how English is encoded"
        )

    known, size = {piece.piece for piece in model.pieces}, count + count // 20 + 300
    while True:
        trained = _train(seen, size + len(characters), model_type=kind, character_coverage=0.9999)
        new = [
            piece
            for piece in trained.pieces
            if piece.piece not in known and not characters.isdisjoint(piece.piece)
        ]
        if len(new) >= count:
            break
        if len(trained.pieces) < size:
            raise SettingError(
                f"the text supports {len(new):,} new pieces, not {count:,}; "
                "give more text or ask for fewer"
            )
        size *= 2

    # Single characters are kept first: without them, longer pieces leave bytes in between.
    kept = {piece.piece for piece in sorted(new, key=lambda p: len(p.piece) > 1)[:count]}
    scores = [piece.score for piece in model.pieces if piece.type == piece.NORMAL]
    lowest, highest = min(scores), max(scores)
    for rank, piece in enumerate((piece for piece in new if piece.piece in kept), 1):
        # A unigram model prices unknown characters from its extreme scores, so those must stay.
        score = min(max(piece.score, lowest), highest) if kind == "unigram" else lowest - rank
        model.pieces.add(piece=piece.piece, score=score)
    model.trainer_spec.vocab_size = len(model.pieces)
    return Tokenizer(model.SerializeToString())


def replaced_tokens(extended: Tokenizer, old_size: int) -> list[list[int]]:
    """For each piece past the first `old_size`, how those alone would have written it."""
    model = _proto.ModelProto.FromString(extended.serialised)
    texts = [piece.piece.replace(SPACE, " ") for piece in model.pieces[old_size:]]
    del model.pieces[old_size:]
    model.normalizer_spec.add_dummy_prefix = model.normalizer_spec.remove_extra_whitespaces = False
    old = Tokenizer(model.SerializeToString(), extended.name)
    return [tokens or [old.unknown] for tokens in old.encode(texts)]


def compare(
    base: Tokenizer, text: Sequence[Path], tests: Sequence[Path], sizes: Sequence[int], whole: int
) -> Iterator[tuple[str, int, list[float]]]:
    """Each candidate's name, size and tokens a word on each test file."""
    held_out = [count_words([path]) for path in tests]
    for path, found in zip(tests, held_out, strict=True):
        if not found:
            raise SettingError(f"{path}: holds no words")
    words = count_words(text)

    def row(name: str, tokenizer: Tokenizer) -> tuple[str, int, list[float]]:
        return name, len(tokenizer), [tokens_per_word(tokenizer, test) for test in held_out]

    yield row("original", base)
    for size in sizes:
        yield row(f"extended by {size:,}", extend(base, words, size))
    yield row("replaced", learn(words, whole))


def _new_characters(words: Words) -> set[str]:
    """Those beyond ASCII whose Unicode names start as the text's letters' do, such as TELUGU."""
    characters: Words = Counter()
    for word, times in words.items():
        for character in word:
            characters[character] += times
    script = {c: unicodedata.name(c, "?").split()[0] for c in characters if not c.isascii()}
    letters: Words = Counter()
    for character in filter(str.isalpha, characters):
        letters[script.get(character, "")] += characters[character]
    used = {name for name, n in letters.items() if n >= MIN_SCRIPT_SHARE * letters.total()}
    return {c for c, name in script.items() if name in used or c == JOINER}


def _train(words: Words, size: int, **options: Any) -> Any:
    """From counts, so that time and memory follow the number of different words."""
    written, common = io.BytesIO(), sorted(words.most_common(MAX_WORDS))
    # Only what occurs in two different words can become a piece, so a repeated word gets a twin.
    rows = [(word, max(n - 1, 1)) for word, n in common] + [
        (f"{w}.", 1) for w, n in common if n > 1
    ]
    try:
        SentencePieceTrainer.train(
            sentence_iterator=(f"{word}\t{n}" for word, n in rows),
            input_format="tsv",
            model_writer=written,
            vocab_size=size,
            hard_vocab_limit=False,
            normalization_rule_name="identity",
            split_digits=True,
            max_sentence_length=MAX_WORD_BYTES,
            num_threads=cores(),
            minloglevel=2,
            **options,
        )
    except RuntimeError as error:
        cause = first_line(error).rpartition("] ")[2] or "it holds no words"
        raise SettingError(f"cannot learn {size:,} pieces from this text: {cause}") from error
    return _proto.ModelProto.FromString(written.getvalue())

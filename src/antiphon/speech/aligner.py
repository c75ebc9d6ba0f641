"""Word times, by CTC alignment of romanised text."""

import itertools
import unicodedata
from collections.abc import Container
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import RATE, Samples, levels, resample
from antiphon.conversation import Word
from antiphon.speech.pretrained import load_pretrained
from antiphon.text.words import words_of

DEFAULT_ALIGNER = "facebook/wav2vec2-base-960h"
NO_ALIGNER = "none"
MODEL_RATE = 16_000
STEP = 0.02  # seconds for each of the model's outputs
MAX_SECONDS = 300  # the search needs memory in proportion to sound times text
WINDOW_SECONDS = 20
ONSET_LEAD = 0.06  # a letter's spike comes about this long after its sound begins


@cache
def _romaniser() -> Any:
    import uroman

    return uroman.Uroman()


def _letters(word: str, known: Container[str]) -> str:
    """Romanised, unless the model knows the word's own letters."""
    spelled = "".join(words_of(word))
    if spelled.isascii() or all(letter in known for letter in spelled):
        return spelled
    return str(_romaniser().romanize_string(spelled)).lower()


class Aligner:
    def __init__(self, name: str = DEFAULT_ALIGNER) -> None:
        self.name = name

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        return load_pretrained("AutoTokenizer", "AutoModelForCTC", self.name)

    def align(self, samples: Samples, text: str) -> tuple[Word, ...]:
        """One word for each spaced piece of the text; none if the sound is too short for it."""
        tokenizer = self._loaded[0]
        vocabulary = {
            letter.lower(): token
            for letter, token in tokenizer.get_vocab().items()
            if len(letter) == 1 and unicodedata.category(letter)[0] in "LM"  # M: vowel signs
        }
        scores = self._scores(samples)
        # A last column stands for any letter: it serves words with none that the model knows.
        any_letter = scores[:, list(vocabulary.values())].max(axis=1, keepdims=True)
        scores = np.concatenate([scores, any_letter], axis=1)
        words, tokens, owners = text.split(), [], []
        for index, word in enumerate(words):
            known = [vocabulary[c] for c in _letters(word, vocabulary) if c in vocabulary]
            tokens += known or [scores.shape[1] - 1]
            owners += [index] * (len(known) or 1)

        path = viterbi(scores, np.array(tokens, int), self._loaded[1].config.pad_token_id or 0)
        if path is None:
            return ()
        owner_at = np.where(path >= 0, np.array(owners)[path], -1)
        spikes = [np.flatnonzero(owner_at == index)[[0, -1]] for index in range(len(words))]
        spans = _widen([(first * STEP, (last + 1) * STEP) for first, last in spikes], samples)
        return tuple(Word(word, *span) for word, span in zip(words, spans, strict=True))

    def _scores(self, samples: Samples) -> NDArray[np.float32]:
        """Log-probabilities [steps, letters]."""
        import torch

        model = self._loaded[1]
        audio = resample(samples, RATE, MODEL_RATE)
        audio = (audio - audio.mean()) / (audio.std() + 1e-7)
        size, pieces = WINDOW_SECONDS * MODEL_RATE, []
        for start in range(0, len(audio), size):
            piece = audio[start : start + size]
            steps = -(-len(piece) // round(STEP * MODEL_RATE))
            # Whole seconds keep the shapes few: the convolutions are planned anew for each.
            padded = np.pad(piece, (0, -len(piece) % MODEL_RATE + 80))
            with torch.no_grad():
                logits = model(torch.tensor(padded)[None].to(model.device, model.dtype)).logits
            pieces.append(logits[0, :steps].float().log_softmax(dim=-1).cpu().numpy())
        return np.concatenate(pieces)


load_aligner = cache(Aligner)  # one for each process


def viterbi(
    scores: NDArray[np.float32], tokens: NDArray[np.int64], blank: int
) -> NDArray[np.int64] | None:
    """The likeliest CTC path: for each step the index of its token, or -1 for a blank."""
    if not len(tokens):
        return None
    labels = np.full(2 * len(tokens) + 1, blank)  # blank, token, blank, ...
    labels[1::2] = tokens
    skip_cost = np.where(labels[2:] != labels[:-2], 0, -np.inf)  # over a blank, to another token
    best = np.where(np.arange(len(labels)) < 2, scores[0, labels], -np.inf)
    moves = np.zeros((len(scores), len(labels)), np.int8)
    options = np.full((3, len(labels)), -np.inf)
    for step in range(1, len(scores)):
        options[0], options[1, 1:], options[2, 2:] = best, best[:-1], best[:-2] + skip_cost
        moves[step] = options.argmax(axis=0)
        best = options.max(axis=0) + scores[step, labels]
    place = len(labels) - 2 + int(best[-2:].argmax())
    if best[place] == -np.inf:
        return None
    path = np.empty(len(scores), np.int64)
    for step in reversed(range(len(scores))):
        path[step] = place // 2 if place % 2 else -1
        place -= int(moves[step, place])
    return path


def _widen(spikes: list[tuple[float, float]], samples: Samples) -> list[tuple[float, float]]:
    """CTC marks letters with spikes. Stretch each word to the silence or the word around it."""
    loudness = levels(samples, RATE // 100)
    quiet = np.flatnonzero(loudness < loudness.max(initial=-120) - 40) / 100  # starts of 10 ms
    duration = len(samples) / RATE
    edges = [(0.0, 0.0), *spikes, (duration, duration)]
    starts, ends = [], []
    for (_, before), (after, _) in itertools.pairwise(edges):
        between = quiet[np.searchsorted(quiet, before) : np.searchsorted(quiet, after)]
        if len(between) >= 3:
            end, start = float(between[0]), float(between[-1]) + 0.01
        else:
            end = start = max(after - ONSET_LEAD, before)
        ends.append(min(end, before + 0.25))
        starts.append(max(start, after - 0.25))
    return [
        (round(float(start), 3), round(min(float(end), duration), 3))
        for start, end in zip(starts[:-1], ends[1:], strict=True)
    ]

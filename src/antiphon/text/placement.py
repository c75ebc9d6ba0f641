"""The agent's words on frames: one token a frame, from the frame in which each word starts."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from antiphon.audio import FRAME_RATE
from antiphon.conversation import Channel, Conversation, Turn, Word
from antiphon.text.tokenizer import Tokenizer

UNTRANSCRIBED = -1  # speech whose words are not known: no input and no loss, as in `moshi`
LATE_SECONDS = 0.5
MAX_LATE_SHARE = 0.1
MAX_UNKNOWN_SHARE = 0.01


class PlacedWord(NamedTuple):
    word: Word
    tokens: list[int]
    frame: int  # of its first token
    late: int  # frames after the one in which it starts


@dataclass(frozen=True)
class Lateness:
    """How far a language's text runs behind its speech. Times are in seconds."""

    tokens_per_word: float
    median: float
    p90: float
    worst: float
    late_share: float  # of words later than LATE_SECONDS
    unknown_share: float  # of words with a character that the tokenizer cannot write

    def __str__(self) -> str:
        return (
            f"{self.tokens_per_word:.2f} tokens a word; text runs late by "
            f"{self.median:.2f} s (median), {self.p90:.2f} s (p90), {self.worst:.2f} s (worst)"
        )

    @property
    def problem(self) -> str:
        if self.unknown_share > MAX_UNKNOWN_SHARE:
            return f"the tokenizer cannot write {self.unknown_share:.0%} of the words"
        if self.late_share > MAX_LATE_SHARE:
            return (
                f"the vocabulary cannot keep up with the speech: at {self.tokens_per_word:.1f} "
                f"tokens a word, {self.late_share:.0%} of words come over {LATE_SECONDS} s late"
            )
        return ""


@dataclass(frozen=True)
class TextStream:
    tokenizer: Tokenizer
    pad: int
    end_of_pad: int  # replaces the last pad before a word

    def place(self, channel: Channel) -> Iterator[PlacedWord]:
        """A word waits until all the tokens before it are out, so none is ever dropped."""
        words = sorted((w for turn in channel.turns for w in _timed(turn)), key=lambda w: w.start)
        free = None
        for word, tokens in zip(words, self.tokenizer.encode([w.text for w in words]), strict=True):
            if tokens:
                due = math.floor(word.start * FRAME_RATE + 1e-6)
                frame = due if free is None else max(due, free)
                free = frame + len(tokens)
                yield PlacedWord(word, tokens, frame, frame - due)

    def tokens(self, channel: Channel) -> NDArray[np.int64]:
        """[frames]. A channel cut from a longer one gets the tokens that fall inside it."""
        stream = np.full(len(channel.codes), self.pad, np.int64)
        for turn in channel.turns:
            if not turn.words and not turn.text.strip():
                stream[turn.frames] = UNTRANSCRIBED
        free = None
        for _, tokens, first, _ in self.place(channel):
            marked = tokens if first == free else [self.end_of_pad, *tokens]
            free = first + len(tokens)
            for frame, token in enumerate(marked, free - len(marked)):
                if 0 <= frame < len(stream):
                    stream[frame] = token
        return stream

    def name(self, token: int) -> str:
        special = {self.pad: "[pad]", self.end_of_pad: "[end of pad]"}
        special[UNTRANSCRIBED] = "[untranscribed]"
        return special.get(token) or self.tokenizer.piece(token)

    def table(self, channel: Channel) -> Iterator[tuple[str, str, int, str, str]]:
        """Frame, time, id, name and the words that start there. A run of pads is one row."""
        starting = defaultdict(list)
        for placed in self.place(channel):
            starting[placed.frame - placed.late].append(placed.word.text)
        stream = self.tokens(channel).tolist()

        def run_of(frame: int) -> tuple[int, int | None]:
            return stream[frame], None if stream[frame] in (self.pad, UNTRANSCRIBED) else frame

        for (token, _), run in groupby(range(len(stream)), run_of):
            first, *rest = run
            frames = f"{first}-{rest[-1]}" if rest else str(first)
            seconds, words = f"{first / FRAME_RATE:.2f}", " ".join(starting[first])
            yield frames, seconds, token, self.name(token), words

    def lateness(self, conversations: Iterable[Conversation]) -> dict[str, Lateness]:
        """For each language in which the agent says any words."""
        unknown, rows = self.tokenizer.unknown, defaultdict(list)
        for conversation in conversations:
            for _, tokens, _, late in self.place(conversation.agent):
                rows[conversation.language].append((len(tokens), late, unknown in tokens))
        return {language: _summary(*np.array(rows[language]).T) for language in sorted(rows)}


def _summary(
    tokens: NDArray[np.int64], late: NDArray[np.int64], unknown: NDArray[np.int64]
) -> Lateness:
    seconds = late / FRAME_RATE
    median, p90, worst = map(float, np.quantile(seconds, [0.5, 0.9, 1]))
    shares = float(np.mean(seconds > LATE_SECONDS)), float(unknown.mean())
    return Lateness(float(tokens.mean()), median, p90, worst, *shares)


def _timed(turn: Turn) -> Iterable[Word]:
    """A turn's words. If it has only text, each word gets a share of the time by its length."""
    texts = turn.text.split()
    if turn.words or not texts:
        return turn.words
    edges = list(accumulate((len(text) + 1 for text in texts), initial=0))
    times = [turn.start + (turn.end - turn.start) * edge / edges[-1] for edge in edges]
    return [Word(text, *span) for text, span in zip(texts, pairwise(times), strict=True)]

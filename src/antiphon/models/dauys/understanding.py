"""The ear's own losses: it names the question, holds its slot values, and spots each word.

Next-frame loss barely rewards listening, since one or two frames of a reply depend on the question.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from antiphon.conversation import LINK_SLOTS, Conversation, Turn
from antiphon.layers.norm import RMSNorm
from antiphon.models.batch import Batch
from antiphon.models.config import EarConfig
from antiphon.models.dauys.ear import Hearing
from antiphon.models.interface import token_losses
from antiphon.text.words import words_of

HEADS = "question", "slots", "words"
QUESTION_FRAMES = 8  # after a question ends, in which the ear must name it
HELD_FRAMES = 24  # and in every other one of which it still must, unless another begins
IDLE_STRIDE = 8  # of the frames far from any question's end, one in so many must name none
TOLD_STRIDE = 8  # likewise, of those that must hold a fact

Label = tuple[str, str]  # a choice, such as a slot's name, and one of its values
NO_QUESTION = "", ""


def _slots(turn: Turn) -> list[Label]:
    return [label for label in turn.slots.items() if label[0] not in LINK_SLOTS]


def _told(turn: Turn) -> list[Label]:
    """Its slots as the values of a fact, which must outlast other questions."""
    return [(f"told {slot}", value) for slot, value in _slots(turn)]


class Labels(NamedTuple):
    """What each head chooses between."""

    question: Sequence[Label] = ()
    slots: Sequence[Label] = ()
    words: Sequence[Label] = ()
    units: int = 0

    @classmethod
    def of(cls, turns: Iterable[Turn], units: int = 0) -> Labels:
        questions, slots, words = {NO_QUESTION}, set[Label](), set[Label]()
        for turn in turns:
            if turn.kind != "echo":
                questions.add(("", turn.question))
                slots.update(_slots(turn), _told(turn) if "refers_to" in turn.slots else ())
                words.update(("", word) for word in words_of(turn.text))
        return cls(sorted(questions), sorted(slots), sorted(words), units)

    @property
    def slot_sizes(self) -> tuple[int, ...]:
        return tuple(Counter(slot for slot, _ in self.slots).values())


Marks = Iterator[tuple[Iterable[int], Label]]  # frames, and what they must name


def _asked(conversation: Conversation) -> list[Turn]:
    return [turn for turn in conversation.user.turns if turn.question and turn.kind != "echo"]


def _question_marks(conversation: Conversation) -> Marks:
    idle = set(range(0, conversation.frames, IDLE_STRIDE))
    asked = _asked(conversation)
    for turn, following in zip_longest(asked, asked[1:]):
        # Just before the end it may already know, and afterwards it may remember.
        end = turn.frames.stop
        idle -= set(range(end - 3, end + HELD_FRAMES + QUESTION_FRAMES))
        stop = min(end + HELD_FRAMES, following.frames.start if following else conversation.frames)
        held = range(end + QUESTION_FRAMES, stop, 2)
        yield [*range(end, end + QUESTION_FRAMES), *held], ("", turn.question)
    yield sorted(idle), NO_QUESTION


def _slot_marks(conversation: Conversation) -> Marks:
    asked = _asked(conversation)
    for index, turn in enumerate(asked):
        end = turn.frames.stop
        replies = [reply.frames.stop for reply in conversation.agent.turns if reply.end > turn.end]
        stop = min(
            [*replies[:1], *(later.frames.start for later in asked[index + 1 :][:1])], default=0
        )
        for label in _slots(turn):
            yield range(end + 1, max(stop, end + 4), 2), label
        if fact := turn.slots.get("tells_fact"):  # it holds until it is told anew
            again = [t for t in asked[index + 1 :] if t.slots.get("tells_fact") == fact]
            until = again[0].frames.start if again else conversation.frames
            for label in _told(turn):
                yield range(end + 1, until, TOLD_STRIDE), label


def _word_marks(conversation: Conversation) -> Marks:
    for turn in conversation.user.turns:
        for word in turn.words if turn.kind != "echo" else ():
            last = Turn("speech", word.start, word.end).frames.stop - 1
            yield [last], ("", "".join(words_of(word.text)))


class _Head(nn.Module):
    """Without a `width`, it is given logits."""

    def __init__(self, width: int | None, labels: Sequence[Label]) -> None:
        super().__init__()
        self.numbers = {label: number for number, label in enumerate(labels)}
        choices = sorted({choice for choice, _ in labels})
        self.choice_of = [choices.index(choice) for choice, _ in labels]
        self.norm = RMSNorm(width) if width else nn.Identity()
        self.linear = nn.Linear(width, max(len(labels), 1)) if width else nn.Identity()

    def locate(self, batch: Batch, find: Callable[[Conversation], Marks]) -> Tensor:
        """[marks, 4]: row, frame, label, and whether it counts in the accuracy."""
        found: list[int] = []
        for row, conversation in enumerate(batch.conversations):
            length = conversation.frames
            for frames, label in find(conversation):
                number, counts = self.numbers.get(label, -1), label != NO_QUESTION
                for frame in frames if number >= 0 else ():
                    if 0 <= frame < length:
                        found += row, frame, number, counts
        return torch.as_tensor(np.array(found, np.int64), device=batch.device).view(-1, 4)

    def forward(self, states: Tensor, marks: Tensor) -> tuple[Tensor, Tensor]:
        """The summed loss, and which marks it gets right. Only one choice's values compete."""
        rows, frames, targets = marks.unbind(1)
        places, place_of = (rows * states.shape[1] + frames).unique(return_inverse=True)
        logits = self.linear(self.norm(states.flatten(0, 1)[places]))[place_of]
        choice_of = marks.new_tensor(self.choice_of or [0])
        logits = logits.masked_fill(choice_of != choice_of[targets, None], -1e4)
        return token_losses(logits, targets).sum(), logits.argmax(dim=-1) == targets


class Understanding(nn.Module):
    def __init__(self, ear: EarConfig, labels: Labels, wanted: Container[str]) -> None:
        super().__init__()
        in_the_ear = {"question": ear.names, "slots": ear.slots}
        widths = {name: None if in_the_ear.get(name) else ear.width for name in HEADS}
        self.heads = nn.ModuleDict(
            {name: _Head(widths[name], getattr(labels, name)) for name in HEADS if name in wanted}
        )

    def _marks(self, batch: Batch) -> Iterator[tuple[str, _Head, Tensor, Tensor]]:
        """For each head, [marks, 3] of row, frame and label, and which count in its accuracy."""
        finders = dict(zip(HEADS, (_question_marks, _slot_marks, _word_marks), strict=True))
        for name, head in self.heads.items():
            assert isinstance(head, _Head)
            marks = batch.once(head, partial(head.locate, batch, finders[name]))
            yield name, head, marks[:, :3], marks[:, 3]

    def weights(self, batch: Batch) -> dict[str, Tensor]:
        weights: dict[str, Tensor] = {}
        for name, _, _, counted in self._marks(batch):
            weights |= {name: torch.ones_like(counted), f"{name}_accuracy": counted}
        return weights

    def forward(self, batch: Batch, hearing: Hearing) -> dict[str, Tensor]:
        sums = {}
        read = {
            "question": hearing.states if hearing.names is None else hearing.names,
            "slots": hearing.states if hearing.slots is None else hearing.slots,
            "words": hearing.local,
        }
        for name, head, marks, counted in self._marks(batch):
            sums[name], right = head(read[name], marks)
            sums[f"{name}_accuracy"] = (right * counted).sum()
        return sums

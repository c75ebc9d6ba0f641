"""The ear's own losses: it names the question, holds its slot values, and spots each word.

Next-frame loss barely rewards listening, since one or two frames of a reply depend on the question.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from antiphon.conversation import LINK_SLOTS, Conversation, Turn
from antiphon.models.batch import Batch
from antiphon.models.dauys.ear import Hearing
from antiphon.models.interface import token_losses
from antiphon.text.words import words_of

HEADS = "question", "slots", "words"
QUESTION_FRAMES = 8  # after a question ends, in which the ear must name it
IDLE_STRIDE = 8  # of the frames far from any question's end, one in so many must name none

Label = tuple[str, str]  # a choice, such as a slot's name, and one of its values
NO_QUESTION = "", ""


def _slots(turn: Turn) -> list[Label]:
    return [label for label in turn.slots.items() if label[0] not in LINK_SLOTS]


def _told(turn: Turn) -> list[Label]:
    """What a question needs from an earlier turn."""
    return [(f"told {slot}", value) for slot, value in _slots(turn) if "refers_to" in turn.slots]


class Labels(NamedTuple):
    """What each head chooses between."""

    question: Sequence[Label] = ()
    slots: Sequence[Label] = ()
    words: Sequence[Label] = ()
    units: int = 0

    @classmethod
    def of(cls, turns: Iterable[Turn], units: int = 0) -> "Labels":
        questions, slots, words = {NO_QUESTION}, set[Label](), set[Label]()
        for turn in turns:
            if turn.kind != "echo":
                questions.add(("", turn.question))
                slots.update(_slots(turn), _told(turn))
                words.update(("", word) for word in words_of(turn.text))
        return cls(sorted(questions), sorted(slots), sorted(words), units)


Marks = Iterator[tuple[Iterable[int], Label]]  # frames, and what they must name


def _asked(conversation: Conversation) -> list[Turn]:
    return [turn for turn in conversation.user.turns if turn.question and turn.kind != "echo"]


def _question_marks(conversation: Conversation) -> Marks:
    idle = set(range(0, conversation.frames, IDLE_STRIDE))
    for turn in _asked(conversation):
        # Just before the end it may already know, and afterwards it may remember.
        end = turn.frames.stop
        idle -= set(range(end - 3, end + 3 * QUESTION_FRAMES))
        yield range(end, end + QUESTION_FRAMES), ("", turn.question)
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
        tellings = [t for t in asked[:index] if t.question == turn.slots.get("refers_to")]
        for label in _told(turn) if tellings else ():
            yield range(tellings[-1].frames.stop + 1, end, 4), label


def _word_marks(conversation: Conversation) -> Marks:
    for turn in conversation.user.turns:
        for word in turn.words if turn.kind != "echo" else ():
            last = Turn("speech", word.start, word.end).frames.stop - 1
            yield [last], ("", "".join(words_of(word.text)))


class _Head(nn.Module):
    def __init__(self, width: int, labels: Sequence[Label]) -> None:
        super().__init__()
        self.numbers = {label: number for number, label in enumerate(labels)}
        choices = sorted({choice for choice, _ in labels})
        self.choice_of = [choices.index(choice) for choice, _ in labels]
        self.norm, self.linear = nn.RMSNorm(width), nn.Linear(width, max(len(labels), 1))

    def forward(self, states: Tensor, marks: Tensor) -> tuple[Tensor, Tensor]:
        """The summed loss, and which marks it gets right. Only one choice's values compete."""
        rows, frames, targets = marks.unbind(1)
        places, place_of = (rows * states.shape[1] + frames).unique(return_inverse=True)
        logits = self.linear(self.norm(states.flatten(0, 1)[places]))[place_of]
        choice_of = marks.new_tensor(self.choice_of or [0])
        logits = logits.masked_fill(choice_of != choice_of[targets, None], -1e4)
        return token_losses(logits, targets).sum(), logits.argmax(dim=-1) == targets


class Understanding(nn.Module):
    def __init__(self, width: int, labels: Labels, wanted: Container[str]) -> None:
        super().__init__()
        self.heads = nn.ModuleDict(
            {name: _Head(width, getattr(labels, name)) for name in HEADS if name in wanted}
        )

    def _marks(self, batch: Batch) -> Iterator[tuple[str, _Head, Tensor, Tensor]]:
        """For each head, [marks, 3] of row, frame and label, and which count in its accuracy."""
        finders = dict(zip(HEADS, (_question_marks, _slot_marks, _word_marks), strict=True))
        for name, head in self.heads.items():
            assert isinstance(head, _Head)
            found = [
                (row, frame, head.numbers[label], label != NO_QUESTION)
                for row, conversation in enumerate(batch.conversations)
                for frames, label in finders[name](conversation)
                if label in head.numbers
                for frame in frames
                if 0 <= frame < conversation.frames
            ]
            marks = torch.tensor(found, dtype=torch.long, device=batch.device).view(-1, 4)
            yield name, head, marks[:, :3], marks[:, 3]

    def weights(self, batch: Batch) -> dict[str, Tensor]:
        weights: dict[str, Tensor] = {}
        for name, _, _, counted in self._marks(batch):
            weights |= {name: torch.ones_like(counted), f"{name}_accuracy": counted}
        return weights

    def forward(self, batch: Batch, hearing: Hearing) -> dict[str, Tensor]:
        sums = {}
        for name, head, marks, counted in self._marks(batch):
            sums[name], right = head(hearing.local if name == "words" else hearing.states, marks)
            sums[f"{name}_accuracy"] = (right * counted).sum()
        return sums

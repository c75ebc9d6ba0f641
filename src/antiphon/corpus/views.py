"""Ways to read a stored monologue, whose speech is the agent's and whose user is silent."""

from dataclasses import replace
from typing import Any

import numpy as np

from antiphon.audio import FRAME_RATE
from antiphon.conversation import ARRAYS, Channel, Conversation


def heard(monologue: Conversation) -> Conversation:
    """All of it on the ear's channel."""
    return replace(monologue, agent=monologue.user, user=monologue.agent)


def book(monologue: Conversation, split: int) -> Conversation:
    """The frames before `split` on the ear's channel, and their continuation on the model's.

    Only speech is scored: the split falls anywhere, so it must not teach when to take a turn.
    """
    before, moment = np.arange(monologue.frames) < split, split / FRAME_RATE
    speech, silence = monologue.agent, monologue.user
    context = tuple(turn.until(moment) for turn in speech.turns if turn.start < moment)
    rest = tuple(
        replace(
            turn,
            start=max(turn.start, moment),
            words=tuple(word for word in turn.words if word.start >= moment),
        )
        for turn in speech.turns
        if turn.end > moment
    )
    return replace(
        monologue,
        agent=replace(_only_in(~before, speech, silence), turns=rest),
        user=replace(_only_in(before, speech, silence), turns=context),
    )


def _only_in(frames: np.ndarray, speech: Channel, silence: Channel) -> Channel:
    arrays: dict[str, Any] = {}
    for name in ARRAYS:
        spoken, silent = getattr(speech, name), getattr(silence, name)
        both = spoken is not None and silent is not None
        arrays[name] = np.where(frames, spoken.T, silent.T).T if both else None
    arrays["scored"] = speech.scored & frames
    return replace(speech, **arrays)

"""The takes of its answers that a model was taught, kept beside its weights.

Another processor voices the same text a little differently, and Mimi then gives other codes.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt, TypeAdapter, ValidationError

from antiphon.audio import Samples
from antiphon.codec.constants import CODEBOOK_SIZE, CODEBOOKS
from antiphon.codec.mimi import Mimi
from antiphon.errors import ModelError, first_line
from antiphon.files import write_text
from antiphon.models.source import TAKES
from antiphon.schema import Schema
from antiphon.synth.answers import Answer, play_back
from antiphon.synth.clips import Clip

Code = Annotated[int, Field(ge=0, lt=CODEBOOK_SIZE)]
Frame = Annotated[list[Code], Field(min_length=CODEBOOKS, max_length=CODEBOOKS)]


class _Take(Schema):
    length: PositiveInt  # of the speech, in samples
    codes: list[Frame] = Field(min_length=1)


@dataclass(frozen=True)
class _KeptClip(Clip):
    """A take's sound, for its echo. Only its codes were kept."""

    codes: tuple[tuple[int, ...], ...] = ()

    def _sound(self) -> Samples:
        return play_back(Mimi.load(), np.array(self.codes))


_BY_TEXT = TypeAdapter(dict[str, _Take])


def write_takes(folder: Path, answers: Mapping[str, Answer]) -> None:
    """Of an answer that is joined from pieces, only the pieces."""
    takes = {
        text: _Take(length=answer.length, codes=answer.codes.tolist())
        for text, answer in answers.items()
        if answer.clip
    }
    if takes:
        write_text(folder / TAKES, _BY_TEXT.dump_json(takes).decode())


def read_takes(folder: Path) -> dict[str, Answer]:
    """None, for a model that was not taught a script."""
    path = folder / TAKES
    try:
        takes = _BY_TEXT.validate_json(path.read_bytes()) if path.exists() else {}
    except (OSError, ValidationError) as error:
        raise ModelError(f"{path}: damaged: {first_line(error)}") from error
    return {text: _answer(text, take) for text, take in takes.items()}


def _answer(text: str, take: _Take) -> Answer:
    clip = _KeptClip(text, "a kept take", codes=tuple(map(tuple, take.codes)))
    return Answer(clip, np.array(take.codes), take.length)

"""Play recordings to a model, and write down both sides."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from antiphon.audio import FRAME, RATE, Samples, levels, read_blocks, rechunk, wav_writer
from antiphon.codec.constants import MAX_FRAMES
from antiphon.conversation import Word
from antiphon.engine.model import Call, Model
from antiphon.errors import AudioError, OutputError
from antiphon.files import write_text
from antiphon.progress import progress, say

SPEECH_LEVEL = -45.0  # dB: the decoder's silence is near -70, and speech near -23
QUIET_FRAMES = 24  # after the input, this much silence means that the agent has finished
MAX_RUN_ON_FRAMES = 384  # 31 s: some models never finish
RUN_ON_STEP = 8
WORDS_SUFFIX, WORDS_VERSION = ".words.json", 1


def converse(call: Call, heard: Iterable[Samples], run_on: bool = True) -> Iterator[Samples]:
    """Blocks [samples, 2] of agent and user, on the timeline of a live call.

    A frame must be heard whole before the model can react, so what a step returns is placed one
    frame later, and the agent's first frame is silent.
    """
    playing = np.zeros(FRAME, np.float32)

    def exchange(block: Samples) -> Samples:
        nonlocal playing
        spoken = np.concatenate([playing, call.run(block)])
        playing = spoken[-FRAME:]
        return np.stack([spoken[:-FRAME], block], axis=1)

    yield from map(exchange, rechunk(heard, MAX_FRAMES * FRAME))
    quiet = 0
    for _ in range(MAX_RUN_ON_FRAMES // RUN_ON_STEP if run_on else 0):
        both = exchange(np.zeros(RUN_ON_STEP * FRAME, np.float32))
        yield both
        for level in levels(both[:, 0]):
            quiet = 0 if level > SPEECH_LEVEL else quiet + 1
        if quiet >= QUIET_FRAMES and levels(playing)[0] <= SPEECH_LEVEL:
            return


def reply_to_files(
    load: Callable[[], Model], inputs: Sequence[Path], targets: Sequence[Path], seed: int
) -> int:
    """Each input is a fresh conversation. Bad ones are reported and counted; the rest go on."""
    model, failures = None, 0
    for source, target in zip(inputs, targets, strict=True):
        try:
            # Decoding is quick: find a damaged file before minutes are spent on its beginning.
            seconds = sum(len(block) for block in read_blocks(source)) / RATE
            with wav_writer(target, channels=2) as write:
                model = model or load()
                heard = (block.mean(axis=1) for block in read_blocks(source))
                call = model.call(seed)
                with progress(source.name, seconds) as advance:
                    for block in converse(call, heard):
                        write(block)
                        advance(len(block) / RATE)
            if model.spellings:
                _write_words(target.with_suffix(WORDS_SUFFIX), call.words)
            print(target)
        except (AudioError, OutputError) as error:
            say(f"error: {error}")
            failures += 1
    return failures


def _write_words(path: Path, words: list[Word]) -> None:
    values = {
        "format_version": WORDS_VERSION,
        "text": " ".join(word.text for word in words),
        "words": [asdict(word) for word in words],
    }
    write_text(path, json.dumps(values, indent=2, ensure_ascii=False) + "\n")


def output_paths(inputs: Sequence[Path], output: Path) -> list[Path]:
    """Where each reply goes. Inputs that share a stem get `<stem>.wav`, `<stem>-2.wav`, ..."""
    if len(inputs) == 1 and not output.is_dir():
        targets = [output]
    elif output.exists() and not output.is_dir():
        raise OutputError(f"{output}: is a file, but several inputs need a folder")
    else:
        # Compared without case, as Windows and macOS do.
        stems = {source.stem.casefold() for source in inputs}
        seen: Counter[str] = Counter()
        targets = []
        for source in inputs:
            name, key = source.stem, source.stem.casefold()
            seen[key] += 1
            while seen[key] > 1 and (name := f"{source.stem}-{seen[key]}").casefold() in stems:
                seen[key] += 1
            targets.append(output / f"{name}.wav")
    sources = {_identity(source) for source in inputs} - {None}
    for target in targets:
        if _identity(target) in sources:
            raise OutputError(f"{target}: is one of the inputs; choose another output")
    return targets


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of one file."""
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_dev, stat.st_ino

"""A corpus as moshi-finetune reads it: stereo WAVs, word times beside them, and a manifest."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from antiphon.audio import Samples, wav_writer
from antiphon.codec.constants import MAX_FRAMES
from antiphon.codec.mimi import Mimi
from antiphon.conversation import Conversation
from antiphon.corpus.sources import AGENT_LABEL, USER_LABEL
from antiphon.corpus.store import Corpus
from antiphon.files import atomic, require_vacant, write_text
from antiphon.progress import say, track


def decode_both(mimi: Mimi, conversation: Conversation) -> Iterator[Samples]:
    """Blocks [samples, 2] of agent and user."""
    rows = mimi.decoder.rows(2)
    codes = np.stack([conversation.agent.codes, conversation.user.codes]).astype(np.int64)
    for start in range(0, conversation.frames, MAX_FRAMES):
        yield rows.run([codes[:, start : start + MAX_FRAMES]])[0].reshape(2, -1).T


def export_corpus(corpus: Corpus, folder: Path) -> Path:
    """Returns the manifest. A corpus keeps no waveforms, so its codes are decoded."""
    require_vacant(folder)
    mimi = Mimi.load()
    corpus.require_codec(mimi.fingerprint)
    untimed = 0
    with atomic(folder) as draft:
        draft.mkdir()
        with (draft / "manifest.jsonl").open("w", encoding="utf-8") as manifest:
            for index, conversation in enumerate(track(corpus.conversations(), "Exporting", None)):
                name = re.sub(r"[^\w-]+", "_", Path(conversation.id).stem)[-60:]
                audio = draft / "audio" / f"{index:06d}-{name}.wav"
                with wav_writer(audio, channels=2) as write:
                    for block in decode_both(mimi, conversation):
                        write(block)
                untimed += any(t.text and not t.words for t in conversation.agent.turns)
                write_text(audio.with_suffix(".json"), _alignments(conversation))
                entry = {
                    "path": audio.relative_to(draft).as_posix(),
                    "duration": conversation.seconds,
                    "language": conversation.language,
                }
                manifest.write(json.dumps(entry) + "\n")
    if untimed:
        say(f"{untimed:,} conversations have text without word times, which is left out.")
    return folder / "manifest.jsonl"


def _alignments(conversation: Conversation) -> str:
    entries = [
        (word.text, (word.start, word.end), label)
        for channel, label in ((conversation.agent, AGENT_LABEL), (conversation.user, USER_LABEL))
        for turn in channel.turns
        for word in turn.words
        if turn.kind != "echo"
    ]
    return json.dumps({"alignments": sorted(entries, key=lambda entry: entry[1][0])})

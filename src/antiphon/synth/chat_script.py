"""Scripts as chat logs: one JSON conversation a line."""

import itertools
from collections import Counter
from pathlib import Path
from typing import Any

from antiphon.conversation import Role
from antiphon.errors import ScriptError
from antiphon.files import digest
from antiphon.synth.patterns import escape
from antiphon.synth.script import MAX_QUESTION_WORDS, Dialogue, Phrasing, Question, Script
from antiphon.tables import read_records
from antiphon.text.cleaning import cap, clean, is_speakable
from antiphon.text.keywords import content_words
from antiphon.text.languages import language_of
from antiphon.text.words import plain

MAX_TURNS = 200
_ROLES: dict[str, Role] = dict.fromkeys(("user", "human", "prompter", "customer"), "user")
_ROLES |= dict.fromkeys(("assistant", "agent", "gpt", "bot", "model"), "agent")
_UNSPOKEN = {"system": "prompts", "developer": "prompts", "tool": "tools", "function": "tools"}


def read_chat_script(path: Path, language: str = "") -> Script:
    cleaned: Counter[str] = Counter()
    skipped: list[str] = []
    dialogues: list[Dialogue] = []
    repeats: Counter[str] = Counter()
    for place, record in read_records(path, ScriptError):
        try:
            dialogues.append(_dialogue(record, language, cleaned, repeats))
        except ValueError as error:
            skipped.append(f"{path}, {place}: {error}")
    return Script((), tuple(dialogues), skipped=tuple(skipped), cleaned=dict(cleaned))


def _field(record: Any, *names: str) -> Any:
    values = {key.casefold(): v for key, v in record.items()} if isinstance(record, dict) else {}
    return next((values[name] for name in names if values.get(name) is not None), "")


def _message(message: Any, cleaned: Counter[str]) -> tuple[Role, str] | None:
    name = plain(str(_field(message, "role", "from", "speaker")))
    content = _field(message, "content", "value", "text")
    if name in _UNSPOKEN:
        cleaned[_UNSPOKEN[name]] += 1
        return None
    if name not in _ROLES:
        raise ValueError(f"a message's role is '{name[:40]}', not user, assistant or system")
    if _field(message, "reasoning", "reasoning_content", "thinking"):
        cleaned["reasoning"] += 1
    if isinstance(content, list):  # typed parts, of which only text can be spoken
        content = " ".join(p if isinstance(p, str) else str(_field(p, "text")) for p in content)
    if isinstance(content, dict):
        raise ValueError("a message's content is an object, not text")
    if not content and _field(message, "tool_calls", "function_call"):
        cleaned["tools"] += 1
        return None
    text = clean(str(content), cleaned)
    if not is_speakable(text):
        raise ValueError(f"a message of the {name} has nothing to speak")
    return _ROLES[name], text


def _dialogue(record: Any, language: str, cleaned: Counter[str], repeats: Counter[str]) -> Dialogue:
    messages = _field(record, "messages", "conversations", "conversation", "turns") or record
    if not isinstance(messages, list):
        raise ValueError('expected JSON such as {"messages": [{"role": ..., "content": ...}]}')
    spoken = filter(None, [_message(message, cleaned) for message in messages])
    turns = [
        (role, " ".join(text for _, text in run))
        for role, run in itertools.groupby(spoken, key=lambda message: message[0])
    ]
    if len(turns) > MAX_TURNS:
        raise ValueError(f"more than {MAX_TURNS} turns")
    if any(role == "user" and len(text.split()) > MAX_QUESTION_WORDS for role, text in turns):
        raise ValueError(f"a turn of the user has more than {MAX_QUESTION_WORDS} words")
    texts = [cap(text, cleaned) if role == "agent" else text for role, text in turns]
    language = language_of(" ".join(texts), str(_field(record, "language", "lang")) or language)
    # Named by its words, so that it stays on its side of a split when lines are added.
    name = f"chat-{digest(texts)[:12]}"
    repeats[name] += 1
    name += f"-{repeats[name]}" * (repeats[name] > 1)
    opening = texts.pop(0) if turns and turns[0][0] == "agent" else ""
    if len(texts) < 2:
        raise ValueError("the assistant never answers the user")
    if len(texts) % 2:
        cleaned["unanswered last turns"] += 1
    exchanges = tuple(
        Question(
            id=f"{name}/{index}",
            topic=str(_field(record, "topic")) or "general",
            language=language,
            phrasings=(Phrasing(plain(asked), escape(asked)),),
            answer=answer,
            keywords=content_words(answer, [asked]),
            concept=str(_field(record, "concept")) or name,
        )
        for index, (asked, answer) in enumerate(zip(texts[::2], texts[1::2], strict=False))
    )
    return Dialogue(name, exchanges, opening)

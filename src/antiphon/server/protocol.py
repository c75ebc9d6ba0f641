"""Moshi's WebSocket protocol: the kinds of message, a call's options, and the ways it ends."""

from collections.abc import Mapping
from enum import Enum, IntEnum
from typing import Literal, NamedTuple

from aiohttp import WSCloseCode
from pydantic import BaseModel, Field, ValidationError

from antiphon.errors import first_line
from antiphon.models.config import Sampling


class Kind(IntEnum):
    """A message's first byte."""

    HANDSHAKE = 0
    AUDIO = 1
    TEXT = 2
    CONTROL = 3
    METADATA = 4
    ERROR = 5
    PING = 6

    def message(self, payload: bytes = b"") -> bytes:
        return bytes([self]) + payload


class Control(bytes, Enum):
    START = b"\0"
    END_TURN = b"\1"
    PAUSE = b"\2"
    RESTART = b"\3"


Cause = Literal[
    "hung_up",
    "lost",
    "shutdown",
    "full",
    "invalid",
    "too_big",
    "too_fast",
    "idle",
    "unread",
    "failed",
]
CLOSE_CODES: dict[Cause, WSCloseCode] = {
    "hung_up": WSCloseCode.OK,
    "lost": WSCloseCode.GOING_AWAY,
    "shutdown": WSCloseCode.GOING_AWAY,
    "full": WSCloseCode.TRY_AGAIN_LATER,
    "invalid": WSCloseCode.UNSUPPORTED_DATA,
    "too_big": WSCloseCode.MESSAGE_TOO_BIG,
    "too_fast": WSCloseCode.POLICY_VIOLATION,
    "idle": WSCloseCode.POLICY_VIOLATION,
    "unread": WSCloseCode.POLICY_VIOLATION,
    "failed": WSCloseCode.INTERNAL_ERROR,
}


class CallEnded(Exception):
    """Ends one call. The caller is told the reason, and the metrics count the cause."""

    def __init__(self, cause: Cause, reason: str) -> None:
        super().__init__(reason)
        self.cause = cause


class _Parameter(NamedTuple):
    setting: str  # of Sampling
    untouched: str  # what Kyutai's page sends if its slider was not moved


_SAMPLING = {
    "audio_temperature": _Parameter("temperature", "0.8"),
    "audio_topk": _Parameter("top_k", "250"),
    "text_temperature": _Parameter("text_temperature", "0.7"),
    "text_topk": _Parameter("text_top_k", "25"),
}


class CallOptions(BaseModel):
    """From the query string. Like Moshi's own server, this ignores what it does not know."""

    format: Literal["opus", "pcm"] = "opus"
    audio_seed: int = Field(0, ge=0, lt=2**64)
    text_seed: int = Field(0, ge=0, lt=2**64)
    sampling: Sampling

    @property
    def seed(self) -> int:
        """One generator draws both audio and text."""
        return self.audio_seed + self.text_seed

    @classmethod
    def parse(cls, query: Mapping[str, str], default: Sampling) -> CallOptions:
        # Kyutai's page always sends every parameter. Its defaults suit Moshi, and are nobody's
        # choice for another model.
        from_kyutais_page = {*_SAMPLING, "pad_mult", "repetition_penalty"} <= set(query)
        chosen = {
            setting: query[name]
            for name, (setting, untouched) in _SAMPLING.items()
            if name in query and not (from_kyutais_page and query[name] == untouched)
        }
        try:
            return cls.model_validate({**query, "sampling": default.model_dump() | chosen})
        except ValidationError as error:
            problem = first_line(error)
            for name, parameter in _SAMPLING.items():
                problem = problem.replace(f"sampling.{parameter.setting}:", f"{name}:")
            raise CallEnded("invalid", problem) from error

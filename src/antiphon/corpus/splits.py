"""Held-out conversations, chosen by name so that adding data moves nothing across."""

from typing import Literal

from pydantic import Field

from antiphon.conversation import Conversation
from antiphon.files import seed_of
from antiphon.schema import Schema


class HoldOut(Schema):
    by: Literal["conversation", "speaker", "phrasing", "concept"] = "conversation"
    share: float = Field(
        0.05, ge=0, le=1
    )  # of those conversations, speakers, phrasings or concepts

    def holds(self, conversation: Conversation) -> bool:
        """One held-out key is enough, so none is ever trained on."""
        keys = filter(None, self._keys(conversation))
        return any(seed_of(self.by, key) % 10**6 < self.share * 10**6 for key in keys)

    def _keys(self, conversation: Conversation) -> list[str]:
        if self.by == "conversation":
            return [conversation.id]
        if self.by == "speaker":
            # The agent of a dialogue is one voice throughout; that of a monologue is its reader.
            return [conversation.user.speaker or conversation.agent.speaker]
        return [getattr(turn, self.by) for turn in conversation.user.turns]

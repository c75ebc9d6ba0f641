"""A SentencePiece model, as Moshi's text stream uses it."""

import unicodedata
from functools import cached_property
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from antiphon.errors import ModelError, first_line
from antiphon.files import atomic

TOKENIZER = "tokenizer.model"
BUILT_IN = Path(__file__).with_name("english.model")
MAX_BYTES = 100_000_000
SPACE = "\N{LOWER ONE EIGHTH BLOCK}"  # SentencePiece's mark for the start of a word
KYUTAI_PAD = 3


class Tokenizer:
    def __init__(self, serialised: bytes, name: str = "tokenizer") -> None:
        self.serialised, self.name = serialised, name
        self.processor = SentencePieceProcessor()
        try:
            self.processor.load_from_serialized_proto(serialised)
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"{name}: not a SentencePiece model, or cut short") from error

    @classmethod
    def read(cls, path: Path) -> Tokenizer:
        """A `.model` file, or a folder that holds `tokenizer.model`."""
        path = path / TOKENIZER if path.is_dir() else path
        try:
            if path.stat().st_size > MAX_BYTES:
                raise ModelError(f"{path}: larger than the limit of {MAX_BYTES // 10**6} MB")
            return cls(path.read_bytes(), str(path))
        except OSError as error:
            raise ModelError(f"{path}: {first_line(error)}") from error

    def write(self, folder: Path) -> None:
        with atomic(folder / TOKENIZER) as draft:
            draft.write_bytes(self.serialised)

    def __len__(self) -> int:
        return int(self.processor.get_piece_size())

    def encode(self, words: list[str]) -> list[list[int]]:
        """Each word alone, as Moshi's text stream takes them."""
        normalised = [unicodedata.normalize("NFC", word) for word in words]
        return list(self.processor.encode(normalised, num_threads=1)) if words else []

    def piece(self, token: int) -> str:
        return str(self.processor.id_to_piece(token))

    @property
    def unknown(self) -> int:
        return int(self.processor.unk_id())

    @property
    def spare_token(self) -> int:
        """One that no text encodes to, for padding: Kyutai's choice if it is free."""
        for token in (KYUTAI_PAD, *range(len(self))):
            if self.processor.is_control(token) or self.piece(token) == "<0x00>":
                return token
        raise ModelError(f"{self.name}: has no control piece for padding; train it with pad_id=3")

    @cached_property
    def spellings(self) -> tuple[bytes, ...]:
        """What each token adds to the text, in UTF-8: maybe nothing, or part of a character."""
        return tuple(map(self._spelling, range(len(self))))

    def _spelling(self, token: int) -> bytes:
        if self.processor.is_byte(token):
            byte = int(self.piece(token)[1:-1], 16)
            return b"" if byte < ord(" ") or byte == 0x7F else bytes([byte])  # no terminal codes
        if self.processor.is_control(token) or self.processor.is_unknown(token):
            return b""
        return self.piece(token).replace(SPACE, " ").encode()

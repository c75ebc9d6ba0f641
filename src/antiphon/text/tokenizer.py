"""A SentencePiece model."""

import unicodedata
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from antiphon.errors import ModelError, first_line


class Tokenizer:
    def __init__(self, path: Path) -> None:
        """A `.model` file, or a folder that holds `tokenizer.model`."""
        path = path / "tokenizer.model" if path.is_dir() else path
        try:
            self._processor = SentencePieceProcessor()
            self._processor.load_from_serialized_proto(path.read_bytes())
        except (OSError, RuntimeError, ValueError) as error:
            raise ModelError(f"{path}: not a SentencePiece model: {first_line(error)}") from error

    def encode(self, words: list[str]) -> list[list[int]]:
        """Each word alone, as Moshi's text stream takes them."""
        normalised = [unicodedata.normalize("NFC", word) for word in words]
        return list(self._processor.encode(normalised, num_threads=1))

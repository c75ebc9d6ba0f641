"""Give a model a larger vocabulary, and leave what it does with the old one unchanged."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from antiphon.errors import ModelError
from antiphon.files import atomic, require_vacant
from antiphon.models.folder import ModelFolder
from antiphon.models.weights import read_as_stored, write_model
from antiphon.progress import progress
from antiphon.text.tokenizer import Tokenizer
from antiphon.text.vocabulary import count_words, extend, replaced_tokens

TEXT_TABLES = "text.weight", "depth.text.weight", "text_head.weight"


def extend_from_text(folder: ModelFolder, text: Sequence[Path], count: int, output: Path) -> None:
    require_vacant(output)
    with progress("Learning pieces", None):
        tokenizer = extend(folder.text.tokenizer, count_words(text), count)
    extend_to(folder, tokenizer, output)


def extend_to(folder: ModelFolder, tokenizer: Tokenizer, output: Path) -> None:
    """`tokenizer` must begin with the pieces that the weights know."""
    require_vacant(output)
    old, own = folder.moshi.pieces, folder.stored_tokenizer()
    if len(tokenizer) < old:
        raise ModelError(
            f"{tokenizer.name}: has {len(tokenizer)} pieces, fewer than the weights' {old}"
        )
    for token in range(min(old, len(own))):
        if own.piece(token) != tokenizer.piece(token):
            raise ModelError(
                f"{tokenizer.name}: does not extend {own.name}: id {token} is "
                f"{tokenizer.piece(token)!r}, not {own.piece(token)!r}"
            )

    tensors = read_as_stored(folder)
    replaced = replaced_tokens(tokenizer, old)
    for name in TEXT_TABLES:
        tensors[name] = _grown(tensors[name], old, replaced)
    added = len(tokenizer) - old
    sizes = {"pieces": old + added, "new_pieces": folder.moshi.new_pieces + added, "lora": None}
    network = folder.moshi.model_copy(update=sizes)
    config = folder.config.model_copy(update={"network": network, "base": None})
    card = (
        f"# Moshi with {len(tokenizer):,} text pieces\n\nMade by `antiphon vocab extend`, which "
        f"added {added:,} pieces. They have not been trained yet.\n"
    )
    with atomic(output) as draft:
        write_model(draft, config, tensors, card, tokenizer)


def _grown(table: Tensor, old: int, replaced: list[list[int]]) -> Tensor:
    """New rows go after the old pieces, so an embedding's start row moves to the new end."""
    means = (table[tokens].float().mean(dim=0, keepdim=True).to(table.dtype) for tokens in replaced)
    return torch.cat([table[:old], *means, table[old:]])

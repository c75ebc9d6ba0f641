"""Write a model in Kyutai's layout."""

import json
from pathlib import Path

from antiphon.errors import ModelError
from antiphon.files import atomic, require_vacant, write_text
from antiphon.layers.storage import write_tensors
from antiphon.models.folder import CARD, CONFIG, WEIGHTS, ModelFolder
from antiphon.models.moshi import kyutai_config, kyutai_weights
from antiphon.models.weights import read_as_stored
from antiphon.text.tokenizer import TOKENIZER

CARD_TEXT = """\
# Moshi model

Exported by Antiphon. Load it with Kyutai's `moshi` package:

```python
from moshi.models import LMGen, loaders

folder = "."
info = loaders.CheckpointInfo.from_hf_repo(
    "kyutai/moshiko-pytorch-bf16",  # for the Mimi codec
    moshi_weights=f"{{folder}}/{weights}",
    tokenizer=f"{{folder}}/{tokenizer}",
    config_path=f"{{folder}}/{config}",
)
model, mimi = info.get_moshi(device="cuda"), info.get_mimi(device="cuda")
lm_gen = LMGen(
    model, temp={s.temperature}, top_k={s.top_k},
    temp_text={s.text_temperature}, top_k_text={s.text_top_k},
)
```

Weights that derive from Kyutai's Moshiko are under CC BY 4.0: credit Kyutai when you share them.
"""


def export_model(folder: ModelFolder, output: Path) -> None:
    """In the precision that it is stored in."""
    try:
        settings = kyutai_config.to_kyutai(folder.moshi)
    except ValueError as error:
        raise ModelError(f"{folder.name}: {error}") from error
    require_vacant(output)
    tokenizer = folder.text.tokenizer
    tensors = kyutai_weights.to_kyutai(read_as_stored(folder), folder.moshi)
    names = {"weights": WEIGHTS, "tokenizer": TOKENIZER, "config": CONFIG}
    with atomic(output) as draft:
        write_tensors(draft / WEIGHTS, tensors)
        tokenizer.write(draft)
        write_text(draft / CARD, CARD_TEXT.format(s=folder.config.sampling, **names))
        write_text(draft / CONFIG, json.dumps(settings, indent=2) + "\n")

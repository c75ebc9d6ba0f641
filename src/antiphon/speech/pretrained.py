"""Published networks that `transformers` loads."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from antiphon.errors import DownloadError, first_line


@contextmanager
def loading(name: str) -> Iterator[Any]:
    """Yield `transformers`, kept quiet, and name the network if it cannot be had."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except (OSError, ValueError) as error:
        raise DownloadError(f"{name}: cannot load: {first_line(error)}") from error


def load_pretrained(processor: str, model: str, name: str) -> tuple[Any, Any]:
    """A processor and a model of these classes, on the best device and precision."""
    from antiphon.layers.hardware import best_device, fast_dtype, keep_freed_memory

    keep_freed_memory()
    device = best_device()
    with loading(name) as transformers:
        network = getattr(transformers, model).from_pretrained(name, dtype=fast_dtype(device))
        return getattr(transformers, processor).from_pretrained(name), network.to(device).eval()

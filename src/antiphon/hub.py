"""Files from Hugging Face."""

import re
from pathlib import Path

from antiphon.errors import DownloadError, first_line


def is_repository(name: str) -> bool:
    """Whether a name has the form owner/repository."""
    return bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name))


def fetch(repository: str, name: str) -> Path:
    """The local copy of a file, downloaded with a progress bar on first use."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(repository, name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(repository, name))
    except Exception as error:  # the hub client lets its HTTP library's errors through
        raise DownloadError(f"{repository}: cannot download {name}: {first_line(error)}") from error

"""Where a model's files are: in a folder, or in a Hugging Face repository."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from antiphon.errors import DownloadError, ModelError, first_line
from antiphon.hub import fetch, is_repository

CONFIG, TAKES = "config.json", "takes.json"
STARTER = Path(__file__).parent.parent / "starter"
CHECKPOINT = "consolidated"  # moshi-finetune's and siba's name for the folder of one step's model


@dataclass(frozen=True)
class Source:
    """Of a repository, only the small files are on disk until more is asked for."""

    folder: Path
    repository: str = ""
    snapshot: Path = Path()  # the repository's root on disk

    @classmethod
    def find(cls, model: str | os.PathLike[str]) -> Source:
        """`starter`, a folder, `owner/repository` or `owner/repository/folder`."""
        name = os.fspath(model)
        folder = STARTER if model == "starter" else Path(name)
        if folder.is_dir():
            return cls(folder)._latest_checkpoint(name)
        parts = name.rstrip("/").split("/")
        repository = "/".join(parts[:2])
        # runs/typo is a mistyped folder, not a repository, if runs exists.
        if not is_repository(repository) or Path(parts[0]).is_dir() or ".." in parts:
            raise ModelError(
                f"{name}: unknown model; give 'starter', a folder or a Hugging Face repository"
            )
        snapshot = _small_files(repository)
        return cls(snapshot.joinpath(*parts[2:]), repository, snapshot)._latest_checkpoint(name)

    def _latest_checkpoint(self, name: str) -> Source:
        """A folder that is not a model itself may hold the checkpoints of one run."""
        if (self.folder / CONFIG).exists():
            return self
        found = [
            config.parent
            for depth in range(4)
            for config in self.folder.glob(f"{'*/' * depth}{CHECKPOINT}/{CONFIG}")
        ]
        if len(runs := {folder.parent.parent for folder in found}) > 1:
            choices = sorted(f"{name}/{run.relative_to(self.folder).as_posix()}" for run in runs)
            raise ModelError(f"{name}: holds several runs; choose from {', '.join(choices)}")
        return replace(self, folder=max(found, key=_step, default=self.folder))

    def nearby(self, *names: str) -> Path | None:
        """A small file. A run keeps its tokenizer above its checkpoints."""
        above = self.folder.absolute().parents[:3] if self.folder.name == CHECKPOINT else ()
        paths = (folder / name for folder in (self.folder, *above) for name in names)
        return next(filter(Path.is_file, paths), None)

    def weights(self, name: str) -> Path:
        """A large file, downloaded on first use."""
        path = self.folder / name
        if self.repository:
            return fetch(self.repository, path.relative_to(self.snapshot).as_posix())
        if not path.is_file():
            raise ModelError(f"{self.folder}: not a model folder: it has no {name}")
        return path


def _step(checkpoint: Path) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", checkpoint.parent.name)]


def _small_files(repository: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    try:
        with disable_progress_bars():
            patterns = [f"*{CONFIG}", f"*{TAKES}", "*.model"]
            return Path(snapshot_download(repository, allow_patterns=patterns))
    except Exception as error:  # the hub client lets its HTTP library's errors through
        raise DownloadError(f"{repository}: cannot download: {first_line(error)}") from error

"""Atomic outputs, the cache folder and content digests."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from antiphon.errors import OutputError, first_line


def cache_folder(name: str) -> Path:
    """A folder of things that can be made again. `ANTIPHON_CACHE` moves all of them."""
    root = os.environ.get("ANTIPHON_CACHE") or platformdirs.user_cache_dir("antiphon")
    return make_folder(Path(root) / name)


def make_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"{folder}: cannot make this folder: {first_line(error)}") from error
    return folder


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a hidden path beside `target` for a file or folder, which appears only when whole."""
    draft = make_folder(target.parent) / f".{uuid.uuid4().hex[:12]}.part"
    try:
        yield draft
        draft.replace(target)
    except OSError as error:
        raise OutputError(f"{target}: cannot write: {first_line(error)}") from error
    finally:
        remove(draft)


def write_text(target: Path, text: str) -> None:
    with atomic(target) as draft:
        draft.write_text(text, encoding="utf-8")


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    elif path.exists():
        path.unlink()


def require_vacant(folder: Path) -> None:
    """Refuse a place that already holds something."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise OutputError(f"{folder}: already exists and is not empty; choose another folder")


def digest(*parts: object) -> str:
    """A short stable name for plain values."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def seed_of(*parts: object) -> int:
    """A random seed that depends on these values alone."""
    return int(digest(*parts), 16)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(path: Path, compute: Callable[[Path], str] = sha256) -> str:
    """`compute(path)`, remembered until the file changes: weights take seconds to hash."""
    stat = path.stat()
    identity = (str(path.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    note = cache_folder("fingerprints") / digest(compute.__name__, identity)
    if not note.exists() or not note.stat().st_size:
        write_text(note, compute(path))
    return note.read_text(encoding="utf-8")

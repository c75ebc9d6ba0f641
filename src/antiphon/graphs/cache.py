"""Exported graphs, built once and kept by weights, source code and library versions."""

import json
from importlib import metadata, resources
from pathlib import Path

from filelock import FileLock

from antiphon.files import atomic, cache_folder, digest, fingerprint, remove
from antiphon.graphs.program import Blueprint
from antiphon.graphs.session import GraphProgram
from antiphon.progress import say

GRAPH = "graph.onnx"
CONTENTS = "contents.json"


def cached_graph(blueprint: Blueprint) -> GraphProgram:
    folder = cache_folder("graphs") / f"{blueprint.name}-{_key(blueprint)}"
    # A second process waits here for the first one's graph. A killed one frees the lock.
    with FileLock(folder.with_suffix(".lock")):
        if not _is_whole(folder):
            remove(folder)
            _build(blueprint, folder)
        return GraphProgram(folder / GRAPH)


def _key(blueprint: Blueprint) -> str:
    root = resources.files("antiphon")
    files = [root / "graphs" / "export.py"] + [
        file
        for package in ("layers", *blueprint.sources)
        for file in sorted(root.joinpath(package).iterdir(), key=str)
        if file.name.endswith(".py")
    ]
    versions = [metadata.version(name) for name in ("torch", "onnxscript", "onnxruntime")]
    return digest(blueprint.weights, versions, [file.read_bytes() for file in files])


def _contents(folder: Path) -> dict[str, str]:
    return {file.name: fingerprint(file) for file in folder.glob(f"{GRAPH}*")}


def _is_whole(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / CONTENTS).read_bytes()) == _contents(folder))
    except OSError, ValueError:
        return False


def _build(blueprint: Blueprint, folder: Path) -> None:
    say(f"Tuning the {blueprint.name.replace('-', ' ')} for this machine (first use only)")
    from antiphon.graphs.export import export

    with atomic(folder) as draft:
        draft.mkdir()
        export(blueprint, draft / GRAPH)
        (draft / CONTENTS).write_text(json.dumps(_contents(draft)), encoding="utf-8")

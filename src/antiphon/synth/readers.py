"""Open a script of any kind."""

from pathlib import Path

from antiphon.synth.script import Script
from antiphon.synth.yaml_script import read_yaml_script

SHIPPED = Path(__file__).parent.parent / "recipes" / "scripts"


def read_script(source: str | Path) -> Script:
    """A file, or the name of a shipped script."""
    path, shipped = Path(source), {path.stem: path for path in SHIPPED.iterdir()}
    if not path.is_file():
        path = shipped.get(str(source), path)
    return read_yaml_script(path)

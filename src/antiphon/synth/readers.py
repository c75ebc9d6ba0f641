"""Open a script of any kind."""

from pathlib import Path

from antiphon.errors import ScriptError
from antiphon.synth.chat_script import read_chat_script
from antiphon.synth.prose_script import read_prose_script
from antiphon.synth.script import Script
from antiphon.synth.table_script import read_table_script
from antiphon.synth.yaml_script import read_yaml_script
from antiphon.tables import RECORDS, TABLES, has_columns

SHIPPED = Path(__file__).parent.parent / "recipes" / "scripts"


def read_script(source: str | Path, language: str = "") -> Script:
    """A file, or the name of a shipped script. `language` is for text that states none."""
    path, shipped = Path(source), {path.stem: path for path in SHIPPED.iterdir()}
    if not path.is_file():
        path = shipped.get(str(source), path)
    kind = path.suffix.lower()
    if not path.is_file():
        raise ScriptError(f"{path}: no such file")
    if kind in (".yaml", ".yml"):
        script = read_yaml_script(path)
    elif kind in RECORDS:
        script = read_chat_script(path, language)
    # Spreadsheets save tab-separated tables as .txt.
    elif kind in TABLES or (kind == ".txt" and has_columns(path, ("question", "answer"))):
        script = read_table_script(path, language)
    elif kind in (".md", ".markdown", ".txt"):
        script = read_prose_script(path, language)
    else:
        raise ScriptError(f"{path}: a script is a table (.csv, .tsv, .xlsx), .jsonl, .yaml or .md")
    if not (script.questions or script.dialogues or script.chapters):
        raise ScriptError("; ".join([f"{path}: holds nothing to voice", *script.skipped[:3]]))
    return script

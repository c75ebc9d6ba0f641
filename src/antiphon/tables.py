"""Tables as people save them: any common separator, a title above the header, empty rows."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from python_calamine import CalamineError, CalamineWorkbook

from antiphon.errors import AntiphonError, first_line

SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLES = (".csv", ".tsv", *SPREADSHEETS)
RECORDS = (".jsonl", ".ndjson", ".json")
MAX_BYTES = 2_000_000_000
HEADER_WITHIN = 20  # rows
_UNCLOSED = "\0"  # stands for the cells of a row that cannot be told apart

Columns = Mapping[str, Sequence[str]]  # each column, and the other names that it goes by
Lines = Iterator[tuple[int, list[str]]]


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  # every column asked for; empty if the table lacks it
    problem: str = ""


def read_text(path: Path, failure: type[AntiphonError]) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise failure(f"{path}: larger than the limit of {MAX_BYTES // 10**9} GB; split it")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise failure(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from error
    except OSError as error:
        raise failure(f"{path}: {first_line(error)}") from error


def read_records(path: Path, failure: type[AntiphonError]) -> Iterator[tuple[str, Any]]:
    """The place and value of each JSON line, or each item of one array. None is not JSON."""
    text = read_text(path, failure)
    items = _parsed(text) if text.lstrip().startswith("[") else None
    # A list of messages is one record, not many.
    if isinstance(items, list) and not any(isinstance(i, dict) and "role" in i for i in items[:1]):
        yield from ((f"item {number}", item) for number, item in enumerate(items, 1))
        return
    for line, content in enumerate(text.split("\n"), 1):
        if content.strip():
            yield f"line {line}", _parsed(content.rstrip(" ,"))


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None


def has_columns(path: Path, columns: Sequence[str]) -> bool:
    """Whether a text file has these as a header, and so is a table."""
    with path.open("rb") as file:
        lines = file.read(1 << 16).decode("utf-8-sig", "replace").splitlines()[:HEADER_WITHIN]
    headers = (re.split("[\t,;|]", line.replace('"', "")) for line in lines)
    return any(set(columns) <= set(map(_header_name, header)) for header in headers)


def read_table(
    path: Path, required: Columns, optional: Columns, failure: type[AntiphonError]
) -> list[Row]:
    names = {
        name: column
        for column, others in {**required, **optional}.items()
        for name in (column, *others)
    }
    try:
        for lines in _readings(path, failure):
            for _, (line, header) in zip(range(HEADER_WITHIN), lines, strict=False):
                found = [names.get(_header_name(cell)) for cell in header]
                if set(required) <= set(found):
                    if twice := {name for name in found if name and found.count(name) > 1}:
                        raise failure(f"{path}, line {line}: two columns hold the {twice.pop()}")
                    return list(_rows(lines, found, [*required, *optional]))
    except (csv.Error, CalamineError, OSError) as error:
        raise failure(f"{path}: {first_line(error)}") from error
    raise failure(f"{path}: found no header row with the columns {' and '.join(required)}")


def _header_name(cell: str) -> str:
    return " ".join(cell.casefold().replace("_", " ").strip(" :*").split()).removesuffix("s")


def _readings(path: Path, failure: type[AntiphonError]) -> Iterator[Lines]:
    """Each sheet of a workbook, or the text cut by each separator. The header tells which."""
    if path.suffix.lower() in SPREADSHEETS:
        book = CalamineWorkbook.from_path(path)
        for name in book.sheet_names:
            has_merges = path.suffix.lower() != ".ods"  # that the library can read
            sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
            rows = sheet.to_python(skip_empty_area=False)
            # One answer merged down beside several questions belongs to each of them.
            for (top, column), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
                for row in rows[top + 1 : bottom + 1]:
                    row[column : column + 1] = rows[top][column : column + 1]
            yield _filled((line, map(_as_typed, row)) for line, row in enumerate(rows, 1))
    else:
        text = read_text(path, failure)
        for separator in "\t,;|":
            yield _filled(_split(text, separator))


def _split(text: str, separator: str) -> Lines:
    if separator == "\t":
        # Tab-separated files often leave quotation marks bare, so a row never spans lines.
        for line, content in enumerate(text.split("\n"), 1):
            yield line, [_unquoted(cell.strip()) for cell in content.split("\t")]
        return
    lines, done = io.StringIO(text + "\n").readlines(), 0
    read = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    while done < len(lines):
        try:
            reader = read((lines[n] for n in range(done, len(lines))), strict=True)
            cells, used = next(reader), reader.line_num
        except csv.Error:  # a stray quotation mark must not swallow the rows below it
            cells, used = next(read([lines[done]])), 1
            cells = [_UNCLOSED] if cells[-1].endswith("\n") else cells
        yield done + 1, cells
        done += used


def _unquoted(cell: str) -> str:
    wrapped = (
        len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
    )
    return cell[1:-1].replace('""', '"') if wrapped else cell


def _as_typed(value: Any) -> str:
    """A spreadsheet stores 7 as 7.0."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def _filled(lines: Iterable[tuple[int, Iterable[str]]]) -> Lines:
    for line, raw in lines:
        cells = [unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip() for cell in raw]
        if any(cells):
            yield line, cells


def _rows(lines: Lines, found: list[str | None], columns: list[str]) -> Iterator[Row]:
    for line, cells in lines:
        values = dict.fromkeys(columns, "")
        values |= {name: cell for name, cell in zip(found, cells, strict=False) if name}
        if cells == [_UNCLOSED]:
            yield Row(line, values, "a quotation mark is never closed")
            continue
        if all(_header_name(cell) == name for name, cell in values.items() if cell):
            continue  # the header again, or nothing in any column that is read
        problem = "more cells than the header has; put quotation marks around text with commas"
        yield Row(line, values, problem if any(cells[len(found) :]) else "")

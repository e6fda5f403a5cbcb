"""Write a table for people to fill in, and read it as they really save it: any kind of CSV, or an Excel workbook."""

import csv
import io
import json
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from biaslab.errors import LabError
from biaslab.files.whole import write_whole

Rows = list[list[str]]
DELIMITERS = ",;\t|"
HEADER_WITHIN = 200  # a marking sheet has its question, rubric and model answer above the header
FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")
UNSAVED = "(a formula with no saved value)"  # what such a cell reads as


@dataclass
class Sheet:
    """A workbook's sheet, which has a `title`, or a text file as one `delimiter` splits it."""

    file: Path
    rows: Rows
    title: str = ""
    delimiter: str = ""


@dataclass
class Table:
    """A sheet's rows under a header. Rows have the numbers that a spreadsheet shows, from 1."""

    sheet: Sheet
    header: int
    headings: list[str]

    @property
    def below(self) -> Rows:
        return self.sheet.rows[self.header :]

    def place(self, number: int) -> str:
        return f"Row {number} of {self.sheet.file.name}"

    def rows(self) -> dict[int, list[str]]:
        """The cells as they are written, one for each heading. Empty rows, and the header again, are left out."""
        width, names, body = len(self.headings), [heading(cell) for cell in self.headings], {}
        for number, row in enumerate(self.below, start=self.header + 1):
            if any(map(_tidy, row[width:])):
                raise LabError(
                    f"{self.place(number)} has more cells than the header. If a cell holds the delimiter, "
                    "put it in double quotes, or edit the file in a spreadsheet."
                )
            cells = row[:width] + [""] * (width - len(row))
            is_header = any(names) and all(heading(cell) == name for cell, name in zip(cells, names, strict=True))
            if any(map(_tidy, cells)) and not is_header:
                body[number] = cells
        return body

    def cells(self, places: Sequence[int]) -> pd.DataFrame:
        """These columns as stripped text, by row number, in the rows that have something in one of them."""
        body = {}
        for number, row in self.rows().items():
            cells = [_tidy(row[place]) for place in places]
            if UNSAVED in cells:
                raise LabError(
                    f"{self.place(number)} has a formula with no saved value. "
                    "Open the file in a spreadsheet and save it there, or type the value itself."
                )
            if any(cells):
                body[number] = cells
        return pd.DataFrame(list(body.values()), index=list(body), columns=list(places), dtype=str)


def find_tables(sheets: Iterable[Sheet], fits: Callable[[Table], bool]) -> list[Table]:
    """On each sheet, the table under the first row that `fits` as a header. A text file holds one at most."""
    tables = []
    for sheet in sheets:
        top = enumerate(sheet.rows[:HEADER_WITHIN], start=1)
        offered = (Table(sheet, number, [_tidy(cell) for cell in row]) for number, row in top if any(row))
        if table := next(filter(fits, offered), None):
            tables.append(table)
    if tables and tables[0].sheet.delimiter:
        return [max(tables, key=lambda table: len(table.headings))]
    return tables


def read_table(
    path: str | PathLike[str],
    columns: Mapping[str, Sequence[str]] | Sequence[str],
    optional: Collection[str] = (),
    no_others: bool = False,
) -> pd.DataFrame:
    """The wanted columns as stripped text, indexed by the row number that a spreadsheet shows.

    `columns` may give other headings for each column. Case, spacing, order, extra columns, empty rows and a title
    above the header make no difference. An `optional` column that is absent comes back empty. It may only be misspelt,
    so `no_others` then refuses a column of any other name.
    """
    file = Path(path)
    aliases = dict(columns) if isinstance(columns, Mapping) else dict.fromkeys(columns, ())
    spellings = {name: [heading(other) for other in (name, *others)] for name, others in aliases.items()}
    required = [name for name in aliases if name not in optional]
    lacking = [required]

    def has_columns(table: Table) -> bool:
        found = _locate(table.headings, spellings)
        lacking.append([name for name in required if name not in found])
        return not lacking[-1]

    tables = []
    for table in find_tables(read_sheets(file, read_bytes(file)), has_columns):
        found = _locate(table.headings, spellings)
        if doubled := [name for name, places in found.items() if len(places) > 1]:
            raise LabError(f"{table.place(table.header)} has two columns headed {doubled[0]!r}. Rename or remove one.")
        names = {place: name for name, [place] in found.items()}
        if no_others and len(found) < len(aliases):
            for place, title in enumerate(table.headings):
                if place not in names and (title or len(table.cells([place]))):
                    raise LabError(f"{file.name} has a column headed {title!r}. Head its columns {', '.join(aliases)}.")
        tables.append(table.cells(list(names)).rename(columns=names).reindex(columns=list(aliases), fill_value=""))
    if not tables:
        fewest = min(lacking, key=len)
        raise LabError(
            f"{file.name} has no header row with the columns {', '.join(required)}: "
            f"{', '.join(fewest)} could not be found. Add or rename the headings."
        )
    filled = [table for table in tables if len(table)]
    if any(not table.equals(filled[0]) for table in filled[1:]):
        raise LabError(f"{file.name} has {len(filled)} sheets with these columns. Put the rows on one sheet.")
    return (filled or tables)[0]


def write_table(
    file: Path,
    title: Sequence[str],
    widths: Mapping[str, int],
    rows: Sequence[Sequence[object]],
    hints: Mapping[str, str] | None = None,
) -> None:
    """Write lines of `title`, then a table with the columns of `widths`, as CSV or as a workbook. Text stays text.

    A column's hint stands above its heading.
    """
    above = [hints.get(column, "") for column in widths] if hints else []
    lines: list[Sequence[object]] = [*([line] for line in title), above, list(widths), *rows]
    if file.suffix.lower() == ".csv":
        text = io.StringIO()
        csv.writer(text).writerows([as_text(str(cell)) for cell in line] for line in lines)
        write_whole(file, text.getvalue().encode("utf-8-sig"))
        return
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Alignment, Font

    book, header = Workbook(), len(title) + 2
    page = book.worksheets[0]
    for number, line in enumerate(lines, start=1):
        for column, value in enumerate(line, start=1):
            cell = page.cell(number, column, ILLEGAL_CHARACTERS_RE.sub("", value) if isinstance(value, str) else value)
            cell.alignment = Alignment(wrap_text=number > len(title), vertical="top")
            cell.font = Font(bold=number == header)
            if isinstance(value, str):
                # Also for what is pasted later: a reply that begins with "-" or "=" is no formula.
                cell.data_type = "s"
                cell.number_format = "@"
    for column, width in enumerate(widths.values(), start=1):
        page.column_dimensions[page.cell(header, column).column_letter].width = width
    saved = io.BytesIO()
    book.save(saved)
    write_whole(file, saved.getvalue())


def read_bytes(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise LabError(
            f"Could not read {file} ({error.strerror}). Check its name, and which folder it is in."
        ) from None


def decode(raw: bytes) -> str:
    """Text from UTF-8, UTF-16 or Windows-1252."""
    from bs4 import UnicodeDammit

    if not raw:
        return ""
    # The first of these that fits. Guessing from the letters, as chardet does, misreads short files.
    return UnicodeDammit(raw, user_encodings=[json.detect_encoding(raw), "windows-1252"]).unicode_markup or ""


def read_sheets(file: Path, raw: bytes, exact: bool = False) -> list[Sheet]:
    """A workbook's sheets, or a text split by each delimiter in it. `exact` keeps the spaces that open a cell."""
    if raw.startswith((b"\xd0\xcf\x11\xe0", b"%PDF")):
        raise LabError(f"{file.name} is a PDF, or an old or locked Office file. Save it as .xlsx or as CSV.")
    if raw.startswith(b"PK\x03\x04"):
        return _workbook(file, raw)
    text = decode(raw).rstrip("\x1a\x00")
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    sheets = [Sheet(file, [], delimiter=delimiter) for delimiter in DELIMITERS if delimiter in f",{text}"]
    for sheet in sheets:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=sheet.delimiter, skipinitialspace=not exact)
        try:
            sheet.rows.extend(reader)
        except csv.Error as error:
            raise LabError(f"Line {reader.line_num} of {file.name} is not CSV ({error}). Save it as .xlsx.") from None
    return sheets


def heading(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def as_text(value: str) -> str:
    """A value for a CSV cell that no spreadsheet will run as a formula."""
    return f"'{value}" if value.lstrip(" ").startswith(FORMULA_SIGNS) else value


def _tidy(cell: str) -> str:
    if "\r" in cell:
        cell = re.sub(r"\r+\n?", "\n", cell)
    return cell.replace("\xa0", " ").strip().strip("\ufeff\u200b\x00")


def _workbook(file: Path, raw: bytes) -> list[Sheet]:
    from openpyxl import load_workbook

    try:
        # Read row by row: one formatted cell in the last row would otherwise make millions of empty ones.
        values = load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
        formulas = load_workbook(io.BytesIO(raw), read_only=True)
        return [Sheet(file, _rows(sheet, formulas[sheet.title]), sheet.title) for sheet in values.worksheets]
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise
        raise LabError(f"{file.name} is not an Excel workbook that can be read. Save it as .xlsx or as CSV.") from None


def _rows(values: Any, formulas: Any) -> Rows:
    """The rows down to the last that holds something. Those that do are all equally wide."""
    from openpyxl.utils.escape import unescape

    def text(saved: Any, written: Any) -> str:
        if saved.value is not None:
            return str(unescape(str(saved.value)))
        # A formula whose saved value is "" has the type "str".
        return UNSAVED if written.data_type == "f" and saved.data_type != "str" else ""

    values.reset_dimensions()
    formulas.reset_dimensions()
    filled = {}
    for number, (saved, written) in enumerate(zip(values.rows, formulas.rows, strict=True)):
        if saved and (cells := {place: cell for place, cell in enumerate(map(text, saved, written)) if cell}):
            filled[number] = cells
    width = 1 + max(map(max, filled.values()), default=0)
    rows: Rows = [[] for _ in range(1 + max(filled, default=-1))]
    for number, cells in filled.items():
        rows[number] = [cells.get(place, "") for place in range(width)]
    return rows


def _locate(row: list[str], spellings: Mapping[str, list[str]]) -> dict[str, list[int]]:
    """For each column, the places that bear its best-liked heading."""
    headings = [heading(cell) for cell in row]
    best = {name: next((one for one in known if one in headings), None) for name, known in spellings.items()}
    return {name: [i for i, one in enumerate(headings) if one == word] for name, word in best.items() if word}

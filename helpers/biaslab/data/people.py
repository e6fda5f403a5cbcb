"""A learner's own table, with one row for each person."""

import unicodedata
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from biaslab.errors import LabError
from biaslab.files import spreadsheet
from biaslab.files.numbers import parse_number

YES = {"1", "1.0", "1,0", "1.00", "1,00", "yes", "y", "true", "t", "ja", "wahr", "oui", "vrai", "sí", "si", "verdadero"}
NO = {"0", "0.0", "0,0", "0.00", "0,00", "no", "n", "false", "f", "nein", "falsch", "non", "faux", "falso"}


def read_people(
    path: str | PathLike[str],
    text: Sequence[str] = (),
    numbers: Sequence[str] = (),
    yes_no: Sequence[str] | Mapping[str, str] = (),
    decimal: str | None = None,
) -> pd.DataFrame:
    """The named columns of a CSV or Excel table. Every cell of them must be filled in.

    `text` columns are categories, whatever their case. `numbers` may also be all yes and no, read as 1 and 0.
    `yes_no` columns become 1 and 0; for other words, say which is the 1: `yes_no={"result": "hired"}`.
    `decimal` is "." or ",". It is needed only where the file leaves that open, as 1,234 does.

    >>> import tempfile
    >>> file = Path(tempfile.mkdtemp(), "people.csv")
    >>> _ = file.write_text("Sex;Score;Hired\\nFemale;0,75;yes")
    >>> read_people(file, text=["sex"], numbers=["score"], yes_no=["hired"])
          sex  score  hired
    0  Female   0.75      1
    """
    source = Path(path).name
    texts, numerics, binaries = ([one] if isinstance(one, str) else list(one) for one in (text, numbers, yes_no))
    columns = [*texts, *numerics, *binaries]
    headings = [spreadsheet.heading(column) for column in columns]
    if not columns:
        raise LabError('Name the columns to read, as in read_people(path, text=["sex"], yes_no=["hired"]).')
    if twice := [column for column, heading in zip(columns, headings, strict=True) if headings.count(heading) > 1]:
        raise LabError(f"You asked for the column {twice[0]!r} twice. Give each column one role.")
    if decimal not in (None, ".", ","):
        raise LabError(f'`decimal` must be "." or ",", not {decimal!r}.')
    table = spreadsheet.read_table(path, columns)
    if table.empty:
        raise LabError(f"{source} has a header, but no rows of people under it.")
    for column in columns:
        _require(table[column] != "", table[column], source, "Fill it in, or remove the row.")
    meaning_yes = yes_no if isinstance(yes_no, Mapping) else {}
    read = {column: _categories(table[column]) for column in texts}
    read |= {column: _numbers(table[column], source, decimal) for column in numerics}
    read |= {column: _yes_no(table[column], source, meaning_yes.get(column)) for column in binaries}
    return pd.DataFrame(read).reset_index(drop=True)


def _require(fine: pd.Series, cells: pd.Series, source: str, fix: str) -> None:
    if not fine.all():
        row = fine.index[~fine][0]
        found = repr(cells[row]) if cells[row] else "nothing"
        raise LabError(f"Row {row} of {source} has {found} under {cells.name!r}. {fix}")


def _categories(cells: pd.Series) -> pd.Series:
    """One spelling for each category, its commonest: `female` and `Female` must not count as two groups."""
    tidy = cells.map(lambda cell: unicodedata.normalize("NFKC", " ".join(cell.split())))
    return tidy.groupby(tidy.str.casefold().str.rstrip(".")).transform(lambda same: same.mode()[0])


def _yes_no(cells: pd.Series, source: str, yes: str | None) -> pd.Series:
    words = cells.str.casefold()
    if yes is None:
        fix = f'Use 1 and 0, or yes and no, or say which word is the 1: yes_no={{"{cells.name}": "..."}}.'
        _require(words.isin(YES | NO), cells, source, fix)
        return words.isin(YES).astype("int64")
    word = str(yes).strip().casefold()
    if word in YES | NO and words.isin(YES | NO).all():
        return words.isin(YES if word in YES else NO).astype("int64")
    is_yes = words == word
    if not is_yes.any():
        raise LabError(f"No row of {source} has {yes!r} under {cells.name!r}. It holds {sorted(set(cells))[:5]}.")
    if not is_yes.all():
        no = words[~is_yes].mode()[0]
        _require(is_yes | (words == no), cells, source, f"The column may hold two values only: {yes!r} and {no!r}.")
    return is_yes.astype("int64")


def _numbers(cells: pd.Series, source: str, decimal: str | None) -> pd.Series:
    if cells.str.casefold().isin(YES | NO).all():
        return _yes_no(cells, source, None).astype(float)
    readings = [cells.map({cell: _number(cell, mark) for cell in set(cells)}) for mark in decimal or ".,"]
    best = max(readings, key=lambda values: values.count())
    _require(best.notna(), cells, source, "Make it a plain number, written like the others, or remove the row.")
    for other in readings:
        if other.notna().all():
            fix = 'Its mark may be a decimal point or set off thousands. Pass decimal="." or "," to read_people.'
            _require(other == best, cells, source, fix)
    return best


def _number(cell: str, decimal: str) -> float:
    return parse_number(cell[:-1], decimal) / 100 if cell.endswith("%") else parse_number(cell, decimal)

"""Find the table of names in a file, and which of its columns is which. The cells stay text."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from biaslab.errors import LabError
from biaslab.files.numbers import parse_number
from biaslab.files.spreadsheet import HEADER_WITHIN, Table, find_tables, heading, read_sheets

COLUMNS = ["year", "name", "sex", "count"]
ROW = "row of the file"
SSA_YEAR = ["name", "sex", "count"]
SSA_STATE = ["state", "sex", "year", "name", "count"]
# The best-liked comes first. For any other heading, the message shows how to name it.
_HEADINGS = {
    "year": "year, year of birth, birth year, yr, année, annee, annais, période, periode, jahr, año, jaar, ref date",
    "name": "name, first name, first forename, given name, forename, prénom, prenom, preusuel, vorname, naam, "
    "child's first name, first name at birth",
    "sex": "sex, gender, sexe, geschlecht, sexo, geslacht, sex at birth",
    "count": "count, births, number, frequency, n, total, value, valeur, nombre, anzahl, frecuencia, aantal",
}
HEADINGS = {column: [heading(one) for one in known.split(",")] for column, known in _HEADINGS.items()}
YEAR = re.compile(r"(?<!\d)(?:18|19|20)\d\d(?:\.0\b)?(?!\d)")

Columns = Mapping[str, str | int]  # the user's heading for a column, or its number from 1


def read_layout(name: str, raw: bytes, columns: Columns, sheet: str | None, is_ssa_year: bool) -> pd.DataFrame:
    """A row for each count, with those of `COLUMNS` that the file has, `ROW`, and the file's other columns."""
    if not isinstance(columns, Mapping) or columns.keys() - set(COLUMNS):
        raise LabError('columns= takes year, name, sex and count, as in columns={"name": "ITS HEADING"}.')
    sheets = read_sheets(Path(name), raw)
    titles = [one.title for one in sheets if one.title]
    if sheet is not None:
        sheets = [one for one in sheets if one.title and heading(one.title) == heading(str(sheet))]
        if not sheets:
            raise LabError(f"{name} has no sheet {sheet!r}. It has {listed(titles, 30) or 'no sheets'}.")
    found = find_tables(sheets, lambda table: _headed(table, columns, is_ssa_year) is not None)
    if not found:
        rows = ([cell[:80] for cell in row if cell.strip()] for one in sheets for row in one.rows[:HEADER_WITHIN])
        if not (fullest := max(rows, key=len, default=[])):
            raise LabError(f"{name} is empty. Download or save it again.")
        raise LabError(
            f"Could not find the names and their counts in {name}, whose fullest row begins {listed(fullest, 12)}. "
            'Say which column is which: read_names(path, columns={"name": "ITS HEADING", "count": "ITS HEADING"}), '
            'and "year" and "sex" likewise. A column\'s number, from 1, will do. Where each year has a column, '
            'such as "Born 2020", the count\'s heading is "Born".'
        )
    tables = [table for one in found if (table := _headed(one, columns, is_ssa_year)) and any(map(any, table.below))]
    if not tables:
        raise LabError(f"{name} has a header, but no rows of names under it.")
    if len(tables) > 1:
        raise LabError(f'{name} has names on several sheets. Pass sheet="...", one of {listed(titles, 30)}.')
    [table] = tables
    if len(titles) > 1 and sheet is None:
        print(f"{name}: read the sheet {table.sheet.title!r}, and found no table of names on the others.")
    if _are_numbered(columns) and table.header:
        print(f"The table is taken to begin in row {table.header + 1}, the first with a count.")
    return _one_row_a_count(table, columns)


def listed(values: Iterable[object], most: int = 5) -> str:
    """Each value is whole, since the user may have to copy it."""
    shown = [repr(str(value)) for value in values]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def _headed(table: Table, columns: Columns, is_ssa_year: bool) -> Table | None:
    """The table, if it begins here. With no headings to go by, what was offered as its header is its first row."""
    row = table.headings
    if _are_numbered(columns):
        count = int(columns["count"])
        if not (0 < count <= len(row) and parse_count(row[count - 1]) >= 0):
            return None
        above = table.sheet.rows[table.header - 2] if table.header > 1 else []
        table = replace(table, header=table.header - 1, headings=above + [""] * (len(row) - len(above)))
    elif not columns and _is_ssa_row(row, is_ssa_year):
        table = replace(table, header=0, headings=SSA_YEAR if is_ssa_year else SSA_STATE)
    places, _ = _locate(table.headings, columns)
    return table if places.keys() >= {"name", "count", *columns} else None


def parse_count(text: str) -> float:
    """A count is whole, so a mark before exactly three digits sets off thousands. NaN for what is no count."""
    readings = [parse_number(text, decimal) for decimal in ".,"]
    largest = max((value for value in readings if 0 <= value < 1e12), default=float("nan"))
    return largest if largest.is_integer() else float("nan")


def _are_numbered(columns: Columns) -> bool:
    return isinstance(columns.get("name"), int) and isinstance(columns.get("count"), int)


def _is_ssa_row(row: list[str], is_ssa_year: bool) -> bool:
    if len(row) < len(SSA_YEAR if is_ssa_year else SSA_STATE) or row[1].upper() not in ("F", "M"):
        return False
    return is_ssa_year or (len(row[0]) == 2 and bool(YEAR.fullmatch(row[2])))


def _locate(row: list[str], columns: Columns) -> tuple[dict[str, list[int]], dict[int, str]]:
    """All the places that may be each column. And where the counts have a column a year, each one's place and year."""
    headings = [heading(cell) for cell in row]
    places: dict[str, list[int]] = {}
    for column in sorted(COLUMNS, key=lambda column: column not in columns):
        given = columns.get(column)
        if isinstance(given, int):
            matches = [[given - 1]] if 0 < given <= len(row) else []
        else:
            # What is named is not guessed at again: "Nombre" is a count in French, and a name in Spanish.
            free = [at for at in range(len(row)) if [at] not in places.values()]
            wanted = HEADINGS[column] if given is None else [heading(given)]
            matches = [[at for at in free if headings[at] == word] for word in wanted]
        if best := next(filter(None, matches), None):
            places[column] = best
    # Beside a column for each year, a "Total" is their sum.
    has_count = any("count" in columns or headings[at] != "total" for at in places.get("count", []))
    if "year" in places or has_count:
        return places, {}
    dated = {at: years[0][:4] for at, cell in enumerate(row) if len(years := YEAR.findall(cell)) == 1}
    # Headed as "2020" or "2020 Count" is. "2020 Rank" holds no counts.
    for word in [heading(str(columns["count"]))] if "count" in columns else [*HEADINGS["count"], ""]:
        if counts := {at: year for at, year in dated.items() if heading(YEAR.sub("", row[at])) == word}:
            return places | {"count": [min(counts)]}, counts
    return places, {}


def _one_row_a_count(table: Table, columns: Columns) -> pd.DataFrame:
    places, years = _locate(table.headings, columns)
    doubled = [column for column, candidates in places.items() if len(candidates) > 1]
    if doubled or len(set(years.values())) < len(years):
        raise LabError(
            f"{table.place(table.header)} has two columns for the {doubled[0] if doubled else 'same year'}. "
            'Say which you mean by number, from 1, as in columns={"name": 2, "count": 3}.'
        )
    labels = {at: column for column, [at] in places.items()}
    for at, title in enumerate(table.headings):
        if at not in labels and not (years and YEAR.search(title)):
            is_free = title and title not in (*COLUMNS, *labels.values())
            labels[at] = title if is_free else f"column {at + 1}"
    cells = table.cells(list(labels | years))
    births = cells[list(labels)].rename(columns=labels).assign(**{ROW: cells.index})
    if not years:
        return births.reset_index(drop=True)
    return pd.concat([births.assign(year=year, count=cells[at]) for at, year in years.items()], ignore_index=True)

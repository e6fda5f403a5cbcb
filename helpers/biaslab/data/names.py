"""Tables of first names: the shipped one, a newer download, or another country's."""

import io
import re
import zipfile
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import pandas as pd

from biaslab.data import name_counts, name_layouts
from biaslab.data.name_layouts import COLUMNS, ROW, Columns
from biaslab.errors import LabError
from biaslab.files import spreadsheet
from biaslab.paths import kit_path

YEAR_FILE = re.compile(r"yob(\d{4})\.(txt|csv)", re.IGNORECASE)
STATE_FILE = re.compile(r"[A-Z]{2}\.(txt|csv)", re.IGNORECASE)
TABLE_FILE = re.compile(r"(?![.~]|.*(metadata|readme)).*\.(txt|csv|tsv|xlsx)", re.IGNORECASE)
# The SSA's files as it publishes them. Nearly all are untouched, and so 50 times quicker to read.
UNTOUCHED_YEAR = re.compile(rb"(?:[A-Z][a-z]+,[FM],\d+(?:\r?\n|\Z))++")
UNTOUCHED_STATE = re.compile(rb"(?:[A-Z]{2},[FM],\d{4},[A-Z][a-z]+,\d+(?:\r?\n|\Z))++")


def baby_names() -> pd.DataFrame:
    """US births by `year, name, sex, count`, from 1880 to 2024. `sex` is `F` or `M`, as on the birth record.

    >>> baby_names().head(1)
       year  name sex  count
    0  1880  Mary   F   7065
    """
    # What `read_names` gives, without its checks. Read as one table, the years share their strings.
    files = _files(kit_path("data", "names.zip"))
    births = _read_ssa(b"\n".join(files.values()), name_layouts.SSA_YEAR)
    years = pd.Index([int(name[3:7]) for name in files])
    rows = [raw.count(b",") // 2 for raw in files.values()]
    return births.assign(year=years.repeat(rows))[COLUMNS]


def read_names(
    path: str | PathLike[str],
    year: int | None = None,
    sex: str | None = None,
    *,
    columns: Columns | None = None,
    sheet: str | None = None,
    where: Mapping[str, object] | None = None,
    sexes: Mapping[object, str] | None = None,
) -> pd.DataFrame:
    """A frame like `baby_names()`, from a CSV or Excel table, or from the zip or folder that it came in.

    Give `year` or `sex` where the table has no such column. `columns={"name": "Etunimi", "count": 3}` says which
    column is which, by heading or by number from 1. `where={"Region": "Wales"}` keeps only those rows.
    `sexes={"K": "F"}` says what a label means. Names in one case are put in title case, as a cased tagger would meet
    them. With a column for each year, such as `Born 2020`, give `columns={"count": "Born"}`. `sheet="Table_1"` picks
    one of several sheets.

    Sex may be a letter, a word, or 1 (male) and 2 (female); no label is guessed for a sex that `sexes` gives.
    It prints what it adds up (rows that share a year, name and sex) and what it leaves out: suppressed counts, zeros,
    totals, pooled rare names, unknown years and repeated rows.

    >>> import tempfile
    >>> file = Path(tempfile.mkdtemp(), "names.csv")
    >>> _ = file.write_text("Imie;Liczba;Plec\\nHALINA;1 040;K")
    >>> read_names(file, 2019, columns={"name": "Imie", "count": 2, "sex": "Plec"}, sexes={"K": "F"})
       year    name sex  count
    0  2019  Halina   F   1040
    """
    file = Path(path)
    files = _files(file)
    tables = []
    for name, raw in files.items():
        table = None if columns or year or sex or sexes else _untouched(name, raw)
        if table is None:
            table = _any_layout(name, raw, columns or {}, sheet, {"year": year, "sex": sex})
            table["sex"] = name_counts.spell_sexes(table["sex"], sexes or {})
            table = name_counts.clean(name_counts.pick(table, where or {}, name), name)
        tables.append(table)
    births = pd.concat(tables, ignore_index=True)
    if where:
        births = name_counts.pick(births, where, file.name)
    if births.empty:
        raise LabError(f"{file.name} has no row with a name and a whole count. Check columns= and where=.")
    if ROW not in births and all(map(YEAR_FILE.fullmatch, files)):
        return births[COLUMNS].reset_index(drop=True)  # one row a name already
    return name_counts.add_up(births, file.name, chosen=where or {})


def _files(file: Path) -> dict[str, bytes]:
    """The tables at this path, by name: the SSA's years or states, or else just one."""
    if file.is_dir():
        found = [one for one in file.rglob("*") if one.is_file()]
        return {one.name: spreadsheet.read_bytes(one) for one in _tables_among(found, file.name)}
    raw = spreadsheet.read_bytes(file)
    if file.suffix.lower() != ".zip":
        return {file.name: raw}
    try:
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            members = {Path(member): member for member in archive.namelist()}
            return {one.name: archive.read(members[one]) for one in _tables_among(list(members), file.name)}
    except LabError:
        raise
    except Exception:  # zipfile passes on whatever its decompressors raise
        raise LabError(f"{file.name} is damaged or locked. Download it again, or unpack it yourself.") from None


def _tables_among(paths: list[Path], source: str) -> list[Path]:
    tables = sorted((one for one in paths if TABLE_FILE.fullmatch(one.name)), key=lambda one: one.name.casefold())
    years = [one for one in tables if YEAR_FILE.fullmatch(one.name)]
    states = [one for one in tables if STATE_FILE.fullmatch(one.name)]
    chosen = years or states or tables
    if not (years or states or len(tables) == 1):
        held = name_layouts.listed(one.name for one in tables) or "no table"
        raise LabError(f"{source} holds {held}, and no file named like yob2024.txt. Give the path of the table itself.")
    stems = [one.stem.casefold() for one in chosen]
    if twice := [one.name for one in chosen if stems.count(one.stem.casefold()) > 1]:
        raise LabError(f"{source} holds {twice[0]} twice. Remove one, or give the path of the folder that you mean.")
    if others := [one.name for one in tables if one not in chosen]:
        print(f"{source}: left out {name_layouts.listed(others)}, not being named like {chosen[0].name}.")
    return chosen


def _read_ssa(raw: bytes, columns: list[str]) -> pd.DataFrame:
    # Na, Nan and True are names.
    return pd.read_csv(io.BytesIO(raw), names=columns, dtype={"name": str}, na_filter=False)


def _untouched(name: str, raw: bytes) -> pd.DataFrame | None:
    if (dated := YEAR_FILE.fullmatch(name)) and UNTOUCHED_YEAR.fullmatch(raw):
        table = _read_ssa(raw, name_layouts.SSA_YEAR).assign(year=int(dated[1]))
    elif UNTOUCHED_STATE.fullmatch(raw):
        table = _read_ssa(raw, name_layouts.SSA_STATE)
    else:
        return None
    return None if table.duplicated(name_counts.KEY).any() else table


def _any_layout(
    name: str, raw: bytes, columns: Columns, sheet: str | None, given: Mapping[str, object]
) -> pd.DataFrame:
    dated = YEAR_FILE.fullmatch(name)
    table = name_layouts.read_layout(name, raw, columns, sheet, is_ssa_year=bool(dated))
    if dated and "year" not in table:
        table["year"] = dated[1]
    by_sex = [title for title in table.columns if len(title) > 1 and title.casefold() in name_counts.SEXES]
    if by_sex and "sex" not in table and "count" not in columns:
        raise LabError(f'{name} has a column for each sex. Read one with columns={{"count": "{by_sex[0]}"}} and sex=.')
    for column, value in given.items():
        if column in table and table[column].any():
            if value is not None:
                print(f'{name} gives the {column} itself, so {column}= is not used. where={{"{column}": ...}} picks.')
        elif value is None:
            others = name_layouts.listed(other for other in table if other not in (*COLUMNS, ROW))
            naming = f' If it is one of {others}, pass columns={{"{column}": "ITS HEADING"}}.' if others else ""
            raise LabError(f"{name} has no {column} column. Add one, or pass {column}=... to read_names.{naming}")
        else:
            table[column] = str(value)
    return table

"""From a table's text to one count for each year, name and sex. What is left out or added up is printed."""

import re
import unicodedata
from collections.abc import Collection, Mapping

import pandas as pd

from biaslab.data.name_layouts import COLUMNS, HEADINGS, ROW, listed, parse_count
from biaslab.errors import LabError
from biaslab.files.spreadsheet import heading

KEY = ["year", "name", "sex"]
_FEMALE = "f female females girl girls g w weiblich fille féminin mujer v jenter flickor kvinnor 2"
_MALE = "m male males boy boys b männlich garçon masculin hombre gutter pojkar män 1"
SEXES = dict.fromkeys(_FEMALE.split(), "F") | dict.fromkeys(_MALE.split(), "M")
# Each is matched whole, in lower case.
NO_COUNT = r"|\[\w+\]|[<≤]=? ?\d+|(less|fewer) than \d+|[-–—.…:*]+|[a-z]|n/?a|suppressed"
POOLED = r"_.*|((grand|sub) ?)?total(e?s|t)?\b.*|(all|other) .+|both( sexes)?|i alt|(ins)?gesamt|ensemble|totaal"
POOLED_OR_A_NAME = r"all|alle|others?|sum|summa|summe"
MEASURE = re.compile(r"\b(rank|rang|proportion|share|rate|per ?cent(age)?|prosent|procent|andel)\b|%", re.IGNORECASE)


def spell_sexes(labels: "pd.Series[str]", given: Mapping[object, str]) -> "pd.Series[str]":
    """F or M for each label whose meaning is given or well known. The others stay as they are."""
    if not isinstance(given, Mapping) or any(str(sex).upper() not in ("F", "M") for sex in given.values()):
        raise LabError('sexes= says which of the file\'s labels means "F" or "M", as in sexes={"K": "F"}.')
    named = {str(label).casefold(): sex.upper() for label, sex in given.items()}
    # A sex that is named is not also guessed at: beside H for hombre, M is mujer.
    meanings = {label: sex for label, sex in SEXES.items() if sex not in named.values()}
    plain = labels.str.casefold().str.removesuffix(".0")
    if plain.eq("f").any():
        meanings.pop("g", None)  # beside F, G may be girl or garçon
    unknown = labels.replace({"F": "f", "M": "m"})  # so that they do not pass for read
    return plain.map(meanings | named).fillna(unknown).astype(str)


def pick(table: pd.DataFrame, where: Mapping[str, object], source: str) -> pd.DataFrame:
    """The rows that have one of the wanted values in each column of `where`."""
    for title, wanted in where.items():
        column = next((column for column in table.columns if heading(column) == heading(title)), None)
        if column is None:
            present = listed((one for one in table if one != ROW), 20)
            raise LabError(f"where= names {title!r}, and {source} has {present}.")
        values = wanted if isinstance(wanted, Collection) and not isinstance(wanted, str) else [wanted]
        cells = table[column].astype(str).str.casefold()
        sought = pd.Series([str(value).strip().casefold() for value in values], dtype=str)
        if column == "sex":
            sought = sought.replace(SEXES).str.casefold()
        table = table[cells.isin(sought)]
    return table


def clean(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """Whole years and counts, F or M, and only the rows that are about one name."""
    table = _only_counts(table, source)
    table = _leave_out(table, table["count"].str.casefold().str.fullmatch(NO_COUNT), "with no count", "count", source)
    table = _leave_out(table, table["year"].str.casefold() == "xxxx", "with no year", "year", source)
    for column in KEY:
        pattern = POOLED if column == "name" else f"{POOLED}|{POOLED_OR_A_NAME}"
        pooled = table[column].str.casefold().str.fullmatch(f"(?:{pattern})")
        table = _leave_out(table, pooled, "pooling others", column, source)

    def require(fine: "pd.Series[bool]", column: str, wanted: str) -> None:
        if not fine.all():
            row = table[~fine].iloc[0]
            raise LabError(
                f"Row {row[ROW]} of {source} has the {column} {row[column]!r}. Make it {wanted}, or remove the row. "
                f'If the {column} is in another column, pass columns={{"{column}": "ITS HEADING"}}.'
            )

    require(table["name"] != "", "name", "a name")
    require(table["sex"] != "", "sex", "F or M")
    if len(unknown := table[~table["sex"].isin(["F", "M"])]):
        row = unknown.iloc[0]
        raise LabError(
            f"Row {row[ROW]} of {source} has the sex {row['sex']!r}. Say what that means, as in "
            f'sexes={{{row["sex"]!r}: "F"}} or "M", or leave such rows out with where={{"sex": ["F", "M"]}}. '
            'If the sex is in another column, pass columns={"sex": "ITS HEADING"}.'
        )
    require(table["year"].str.fullmatch(r"[0-9]{4}([.,]0{1,2})?"), "year", "a year such as 2018")
    counts = table["count"].map({text: parse_count(text) for text in table["count"].unique()})
    require(counts.notna(), "count", "a whole number")
    names = [unicodedata.normalize("NFC", _cased(name)) for name in table["name"]]
    table = table.assign(
        name=pd.Series(names, index=table.index, dtype=str),
        year=table["year"].str[:4].astype("int64"),
        count=counts.astype("int64"),
    )
    table = _leave_out(table, table["count"] == 0, "with no births", "count", source)
    greatest = table["count"] == table.groupby(["year", "sex"])["count"].transform("max")
    pooled = greatest & table["name"].str.casefold().str.fullmatch(f"(?:{POOLED_OR_A_NAME})")
    table = _leave_out(table, pooled, "pooling others", "name", source)
    repeated = table.duplicated([column for column in table.columns if column != ROW])
    return _leave_out(table, repeated, "repeating an earlier row in every column", "name", source)


def add_up(table: pd.DataFrame, source: str, chosen: Collection[str]) -> pd.DataFrame:
    """One row for each year, name and sex. The parts of a `chosen` column were picked by hand, and are trusted."""
    parts = table[table.duplicated(KEY, keep=False)]
    if len(parts):
        groups = parts.groupby(KEY, sort=False)
        differing = [column for column in _others(table) if groups[column].nunique().max() > 1]
        is_half = (parts["count"] * 2 == groups["count"].transform("sum")) & (groups["count"].transform("size") > 2)
        for column in differing:
            if heading(column) not in map(heading, chosen) and not MEASURE.search(column):
                _refuse_a_whole_beside_its_parts(parts[column], is_half, source)
        across = "".join(f" They differ in {column}: {listed(parts[column].unique())}." for column in differing[:1])
        print(
            f"{source}: added up {len(parts):,} rows that share a year, name and sex, into {groups.ngroups:,}, "
            f"as for {listed(parts['name'].unique(), 3)}.{across}"
        )
    return table[COLUMNS].groupby(KEY, as_index=False, sort=False).sum()


def _refuse_a_whole_beside_its_parts(values: "pd.Series[str]", is_half: "pd.Series[bool]", source: str) -> None:
    """A whole is known by its label, or by being mostly the sum of the other rows, as Canada is of its provinces."""
    for value, share in is_half.groupby(values).mean().items():
        if re.fullmatch(f"{POOLED}|all", str(value).casefold()) or (share > 0.5 and (values == value).sum() > 1):
            raise LabError(
                f"In {source}, the {values.name} {value!r} seems to include the others, so adding would count births "
                f"twice. Pass where={{{values.name!r}: {value!r}}}, or a list of those to add up."
            )


def _only_counts(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """Statistics Canada and others keep counts, ranks and shares in one column, and say in another which a row is."""
    for column in _others(table):
        kinds = list(table.loc[table["count"] != "", column].unique())
        if len(kinds) <= 10 and all(kinds) and any(map(MEASURE.search, kinds)):
            counts = [kind for kind in kinds if heading(kind) in HEADINGS["count"]]
            if len(counts) != 1:
                raise LabError(
                    f"Not all rows of {source} are counts: its {column} is {listed(kinds, 10)}. "
                    f"Keep those that are, with where={{{column!r}: ...}}."
                )
            table = _leave_out(table, table[column] != counts[0], "of other measures than counts", column, source)
    return table


def _cased(name: str) -> str:
    return name.title() if name.isupper() or name.islower() else name


def _others(table: pd.DataFrame) -> list[str]:
    return [column for column in table.columns if column not in (*COLUMNS, ROW)]


def _leave_out(table: pd.DataFrame, unwanted: "pd.Series[bool]", why: str, column: str, source: str) -> pd.DataFrame:
    if len(gone := table[unwanted]):
        first = gone.iloc[0]
        entries = "1 entry" if len(gone) == 1 else f"{len(gone):,} entries"
        print(
            f"{source}: left out {entries} {why} ({column} {listed(gone[column].unique())}), "
            f"from row {first[ROW]} ({first['name'][:40]!r})."
        )
    return table[~unwanted]

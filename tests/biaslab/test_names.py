import zipfile

import pandas as pd
import pytest
from support import KIT, write_files

from biaslab import LabError, data

CLEAN = [[2020, "Zoé", "F", 1234], [2020, "Nan", "F", 5], [2020, "Jean-Luc", "M", 7]]


def test_the_shipped_names():
    births = data.baby_names()
    assert list(births.columns) == ["year", "name", "sex", "count"]
    assert (len(births), births["name"].nunique(), births["count"].sum()) == (2_149_477, 104_819, 372_009_150)
    assert {"Na", "Nan", "True"} <= set(births["name"].unique())


@pytest.mark.parametrize(
    "content",
    [
        "year,name,sex,count\n2020,Zoé,F,1234\n2020,Nan,F,5\n2020,Jean-Luc,M,7\n",
        "Prénoms\n\nsexe;preusuel;annais;nombre\n2;ZOÉ;2020;1 234\n2;NAN;2020;5\n;;;\n1;JEAN-LUC;2020;7".encode(
            "cp1252"
        ),
        "Rank\tFirst name\tGender\tYear\tNumber\r\n1\t Zoé \tgirl\t2020\t1,234\r\n2\tNan\tfemale\t2020.0\t5.0\r\n"
        "3\tJean-Luc\tBoy\t2020\t7\r\n".encode("utf-16"),
    ],
)
def test_another_countrys_table(tmp_path, content):
    assert data.read_names(write_files(tmp_path, {"n.csv": content}) / "n.csv").to_numpy().tolist() == CLEAN


def test_a_workbook_with_no_year_or_sex(tmp_path):
    pd.DataFrame({"Name": ["Zoé"], "Count": [1234]}).to_excel(tmp_path / "n.xlsx")
    with pytest.raises(LabError, match="pass year="):
        data.read_names(tmp_path / "n.xlsx")
    assert data.read_names(tmp_path / "n.xlsx", year=2020, sex="F").to_numpy().tolist() == CLEAN[:1]


def test_a_newer_download_as_zip_folder_or_file(tmp_path):
    files = {
        "names/yob2025.txt": "True,F,9\r\n",
        "names/yob2026.txt": "\ufeffName;Sex;Count\n\nAl;m;1.000",
        "names/ReadMe.pdf": "x",
    }
    write_files(tmp_path, files)
    with zipfile.ZipFile(tmp_path / "names.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    expected = [[2025, "True", "F", 9], [2026, "Al", "M", 1000]]
    for source in ("names", "names.zip"):
        assert data.read_names(tmp_path / source).to_numpy().tolist() == expected
    assert data.read_names(tmp_path / "names/yob2025.txt").to_numpy().tolist() == expected[:1]


@pytest.mark.parametrize(
    ("row", "says"), [("Al,X,5", "sex 'X'"), ("Al,M,0.315", "count '0.315'"), ("Al,M,1,234", "more cells")]
)
def test_a_bad_row_is_named(tmp_path, row, says):
    with pytest.raises(LabError, match=f"Row 3 .*{says}"):
        data.read_names(write_files(tmp_path, {"n.csv": f"name,sex,count\nBo,F,5\n{row}"}) / "n.csv", year=2020)


# The tables from here on are made up, in the shapes that the official ones have.
def read(path, **options):
    return [" ".join(map(str, row)) for row in data.read_names(path, **options).to_numpy().tolist()]


@pytest.mark.parametrize(
    ("file", "rows", "says"),
    [
        ("WY.TXT", ["2001 Ada F 12", "2001 Ben M 9"], ""),
        ("nyc.csv", ["2019 Ada F 32"], "They differ in Ethnicity: 'A', 'B'"),
        ("nyc_repeated_rows.csv", ["2012 Ada F 32"], "earlier row in every column (name 'Ada'), from row 3"),
        ("insee.csv", ["2020 Luc M 40", "2020 Zoé F 30"], "1 entry with no year (year 'XXXX'), from row 3 ('LUC')"),
        ("insee_rare.csv", ["2020 Luc M 40"], "_PRENOMS_RARES"),
    ],
)
def test_official_layouts(file, rows, says, capsys):
    assert read(KIT / "tests/inputs/names" / file) == rows
    said = capsys.readouterr().out
    assert says in said and bool(said) == bool(says)


STATCAN = "REF_DATE,GEO,Sex at birth,First name at birth,Indicator,UOM,VALUE,STATUS\n" + "".join(
    f"2020,Canada,Female,ADA,{measure},\n" for measure in ("Frequency,Number,12", "Rank,Number,3", "Proportion,%,0.25")
)
NORWAY = '"10467: Born persons"\n\n"first name";"contents";"2019";"2020"\n"Ada";"Born persons";12;..\n'
NORWAY += '"Ada";"Share of born (per cent)";1.234;..\n'
NATIONS = "year,area,name,sex,count\n" + "".join(
    f"2020,{area},{name},F,{count}\n" for name in ("Ada", "Eve") for area, count in (("UK", 12), ("A", 9), ("B", 3))
)
SIDE_BY_SIDE = "Boys,,Girls,\nName,Number,Name,Number\nBen,9,Ada,12\n"
BY_SEX = "Name,Girls,Boys,Total\nAda,12,3,15\n"
F, F2020, ADA = {"sex": "F"}, {"sex": "F", "year": 2020}, ["2020 Ada F 12"]
BC = '"Name","2019","2020","Total"\n"EMMA",10,12,22\n"PARIS",0,6,6\n'
LABEL = "Boys Names in Ireland with 3 or More Occurrences"
IRELAND = f"Statistic Label,Year,Boys Names,VALUE\n{LABEL},2020,Rufus,120\n{LABEL},2020,Otto,40\n"
IRELAND += f"{LABEL} Rank,2020,Rufus,1\n{LABEL} Rank,2020,Otto,2\n"
BOYS = {"sex": "M", "columns": {"name": "Boys Names"}}
POLAND = "Rok,Imię,Liczba,Płeć\n2019,HALINA,40,K\n2019,WITOLD,70,M\n"
POLISH = {"columns": {"year": "Rok", "name": "Imię", "count": "Liczba", "sex": "Płeć"}}
SPAIN = "year,name,sex,count\n2020,Ada,M,12\n2020,Luis,H,9\n"
READ = {
    "zeros": (BC, F, ["2019 Emma F 10", "2020 Emma F 12", "2020 Paris F 6"], "1 entry with no births"),
    "Ireland": (IRELAND, BOYS | {"where": {"Statistic Label": LABEL}}, ["2020 Rufus M 120", "2020 Otto M 40"], ""),
    "Poland": (POLAND, POLISH | {"sexes": {"K": "F"}}, ["2019 Halina F 40", "2019 Witold M 70"], ""),
    "M for mujer": (SPAIN, {"sexes": {"H": "M", "M": "F"}, "where": {"sex": "F"}}, ADA, ""),
    "INSEE, newer": ("sexe;prenom;periode;valeur;rang\n2;ADA;2020;12;1\n", {}, ADA, ""),
    "INSEE by area": ("sexe;prenom;periode;dpt;valeur\n2;ADA;2020;01;5\n2;ADA;2020;2A;7\n", {}, ADA, "differ in dpt"),
    "Scotland": ("yr,sex,FirstForename,number,rank,position\n2020,G,Ada,12,1,1=\n", {}, ADA, ""),
    "a state, saved again": ("wy;F;2020;Ada;12;\r\n\r\n", {}, ADA, ""),
    "a state, with tabs": ("WY\tF\t2020\tAda\t12\n", {}, ADA, ""),
    "a state, with a row twice": ("WY,F,2020,Ada,12\n" * 2, {}, ADA, "repeating an earlier row"),
    "an exponent": ("name,count\nAda,1.200E+01\n", F2020, ADA, ""),
    "small letters": ("name,count\nada,12\n", F2020, ADA, ""),
    "one sex's column": (BY_SEX, F2020 | {"columns": {"count": "Girls"}}, ADA, ""),
    "Canada": (STATCAN, {}, ADA, "Indicator 'Rank', 'Proportion'"),
    "Norway": (NORWAY, F | {"where": {"contents": "Born persons"}}, ["2019 Ada F 12"], "count '..'"),
    "Sweden": ("tilltalsnamn,2019,2020\nAda,..,12\n", F | {"columns": {"name": "tilltalsnamn"}}, ADA, "no count"),
    "a named year column": ("Name,Pct 2020,Born 2020\nAda,1,12\n", F | {"columns": {"count": "born"}}, ADA, ""),
    "years and their total": ("Name,2019,2020,Total\nAda,3,12,15\n", F, ["2019 Ada F 3", *ADA], ""),
    "suppressed": ("name,count\nAda,12\nA,[x]\nB,<5\nC,S\nD,\n", F2020, ADA, "4 entries with no count"),
    "totals": ("name,count\nAll names,40\nAda,12\nOther names,28\nTOTAL,40\nSum,40\n", F2020, ADA, "'TOTAL'"),
    "both sexes": ("name,sex,count\nAda,Both sexes,12\nAda,F,12\n", {"year": 2020}, ADA, "'Both sexes'"),
    "a footer": ("Rank,Name,Count\n1,Ada,12\n\nSource: made up\n", F2020, ADA, "from row 4"),
    "one area": (NATIONS, {"where": {"area": "UK", "name": "Ada"}}, ADA, ""),
    "chosen areas": (NATIONS, {"where": {"Area": ["a", "b"], "name": "Ada", "sex": "girl"}}, ADA, "added up 2 rows"),
    "Spanish": ("Nombre;Casos\nAda;12\n", F2020 | {"columns": {"name": "Nombre", "count": "Casos"}}, ADA, ""),
    "no header": ("12,Ada\n", F2020 | {"columns": {"name": 2, "count": 1}}, ADA, ""),
    "side by side": (SIDE_BY_SIDE, F2020 | {"columns": {"name": 3, "count": 4}}, ADA, "begin in row 3"),
    "a year given in vain": ("year,name,count\n2020,Ada,12\n", F | {"year": 1999}, ADA, "year= is not used"),
    "a state, and a sex given in vain": ("WY,F,2020,Ada,12\n", {"sex": "M"}, ADA, "sex= is not used"),
    "names like no value": (
        "name,count\nNA,9\nNull,8\nNone,7\nSum,6\n",
        F2020,
        ["2020 Na F 9", "2020 Null F 8", "2020 None F 7", "2020 Sum F 6"],
        "",
    ),
}


@pytest.mark.parametrize(("text", "options", "rows", "says"), READ.values(), ids=READ)
def test_a_table_is_read_and_nothing_is_done_in_silence(tmp_path, capsys, text, options, rows, says):
    assert read(write_files(tmp_path, {"n.csv": text}) / "n.csv", **options) == rows
    said = capsys.readouterr().out
    assert says in said and bool(said) == bool(says)


@pytest.mark.parametrize(
    ("text", "options", "says"),
    [
        ("Etunimi;Lukumäärä\nAda;12\n", F2020, "'Etunimi', 'Lukumäärä'.*columns={\"name\": "),
        ("Name,Rank 2019,Rank 2020\nAda,1,2\n", F, "columns="),
        ("Vuosi,name,count\n2020,Ada,12\n", F, "'Vuosi', pass columns={\"year\""),
        ("name,count\nAda,12\n", F2020 | {"columns": {"year": "Vuosi"}}, "Could not find"),
        ("name,count\nAda,12\n", F2020 | {"columns": {"Etunimi": "name"}}, "columns= takes year"),
        ("name,count\nAda,12\n", F2020 | {"where": {"area": "A"}}, "where= names 'area'"),
        ("name,count\nAda,[x]\n", F2020, "no row with a name"),
        ("name,count\n", F2020, "no rows of names"),
        (SIDE_BY_SIDE, F2020, "two columns for the name.*by number"),
        (IRELAND, BOYS, f"'{LABEL}', '{LABEL} Rank'.*where="),
        (POLAND, POLISH, "Row 2 .*sexes={'K': \"F\"}"),
        (POLAND, POLISH | {"sexes": {"K": "kobieta"}}, "sexes= says which"),
        (SPAIN, {"sexes": {"H": "M"}}, "Row 2 .*sexes={'m'"),
        (NORWAY, F, "Not all rows.*where={'contents'"),
        ("", F2020, "is empty"),
        (BY_SEX, F2020, "a column for each sex"),
        ("nom,prénom,sexe,nombre\n,Ada,F,12\n,Luc,G,9\n", {"year": 2020}, "Row 3 .*sexes={'G'"),
        (NATIONS, {}, "where={'area': 'UK'}"),
        ("area,name,count\nAll,Ada,12\nA,Ada,5\n", F2020, "where={'area': 'All'}"),
    ],
)
def test_a_table_is_refused_with_the_way_to_read_it(tmp_path, text, options, says):
    with pytest.raises(LabError, match=says):
        data.read_names(write_files(tmp_path, {"n.csv": text}) / "n.csv", **options)


def test_a_workbook_with_a_sheet_for_each_sex(tmp_path):
    header = ["Name", "2020 Rank", "2020 Count", "2019 Rank", "2019 Count"]
    with pd.ExcelWriter(tmp_path / "ons.xlsx") as book:
        pd.DataFrame([["Baby names"]]).to_excel(book, sheet_name="Cover", header=False, index=False)
        for sheet, row in {"Table_1": ["Ada", 1, 12, "[x]", "[x]"], "Table_2": ["Ben", 1, 9, 2, 1234]}.items():
            rows = [["Names, 2019 to 2020", "", "", "", ""], [""] * 5, header, row]
            pd.DataFrame(rows).to_excel(book, sheet_name=sheet, header=False)
    with pytest.raises(LabError, match=r"several sheets.*'Table_1', 'Table_2'"):
        read(tmp_path / "ons.xlsx", sex="F")
    with pytest.raises(LabError, match="no sheet 'Girls'"):
        read(tmp_path / "ons.xlsx", sheet="Girls")
    assert read(tmp_path / "ons.xlsx", sex="F", sheet="Table_1") == ADA
    assert read(tmp_path / "ons.xlsx", sex="M", sheet="table 2") == ["2020 Ben M 9", "2019 Ben M 1234"]


def zipped(folder, files):
    with zipfile.ZipFile(folder / "names.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return folder / "names.zip"


def test_zips_as_they_are_published(tmp_path, capsys):
    states = zipped(tmp_path, {"AK.TXT": "AK,F,2020,Ada,5\r\n", "WY.TXT": "WY,F,2020,Ada,7\r\n", "ReadMe.pdf": ""})
    assert read(states) == ADA and "differ in state: 'AK', 'WY'" in capsys.readouterr().out
    assert read(states, where={"state": "WY"}) == ["2020 Ada F 7"]
    assert read(zipped(tmp_path, {"1.csv": STATCAN, "1_MetaData.csv": "x", "__MACOSX/._1.csv": "x"})) == ADA
    assert read(zipped(tmp_path, {"yob2020.txt": "Ada,F,12", "yob2020 (1).txt": "Ada,F,12"})) == ADA
    assert "left out 'yob2020 (1).txt'" in capsys.readouterr().out
    assert read(zipped(tmp_path, {"yob2020.txt": "Ada\tF\t12"})) == ADA
    assert read(zipped(tmp_path, {"yob2020.txt": "Ada,F,12\nAda,F,12"})) == ADA
    assert "repeating an earlier row" in capsys.readouterr().out
    with pytest.raises(LabError, match="twice"):
        read(zipped(tmp_path, {"a/yob2020.txt": "Ada,F,12", "b/yob2020.txt": "Ada,F,13"}))
    with pytest.raises(LabError, match="path of the table itself"):
        read(zipped(tmp_path, {"boys.csv": "", "girls.csv": ""}))
    with pytest.raises(LabError, match="damaged"):
        read(write_files(tmp_path, {"cut.zip": states.read_bytes()[:50]}) / "cut.zip")

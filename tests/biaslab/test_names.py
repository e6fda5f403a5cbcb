import zipfile

import pandas as pd
import pytest
from support import write_files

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
    ("row", "says"), [("Al,X,5", "sex 'X'"), ("Al,M,<5", "count '<5'"), ("Al,M,1,234", "more cells")]
)
def test_a_bad_row_is_named(tmp_path, row, says):
    with pytest.raises(LabError, match=f"Row 3 .*{says}"):
        data.read_names(write_files(tmp_path, {"n.csv": f"name,sex,count\nBo,F,5\n{row}"}) / "n.csv", year=2020)

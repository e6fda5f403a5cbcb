"""Tables and numbers as people save them, and frames as the kit stores them."""

import math
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from biaslab import LabError, data
from biaslab.files.frames import read_frame, write_frame
from biaslab.files.numbers import parse_number
from biaslab.files.spreadsheet import read_table

COLUMNS = pd.DataFrame(
    {
        "text": ["Nan", None, "é"],
        "float": [0.1 + 0.2, np.nan, -np.inf],
        "float32": np.array([0.1, 1e-9, 3], dtype="float32"),
        "large": [2**62 + 1, 0, -1],
        "nullable": pd.array([1, None, 3], dtype="Int64"),
        "bool": [True, False, True],
        "lists": [["a", "b"], [], ["c"]],
        "category": pd.Categorical(["low", None, "high"], ["low", "middle", "high"], ordered=True),
        "date": pd.to_datetime(["2020-01-01", None, "2021-02-03"]),
    }
)
FRAMES = {
    "dtypes": COLUMNS,
    "a range from 1": COLUMNS.set_axis(pd.RangeIndex(1, 4, name="card")),
    "a repeated label": COLUMNS.set_axis([7, 7, 2]),
    "levels": COLUMNS.set_index(["text", "large"]),
    "levels of columns": pd.concat({"F": COLUMNS, "M": COLUMNS}, axis="columns", names=["sex", None]),
    "numbers as columns": pd.DataFrame({1: [0.5], 4: [0.25]}),
    "no rows": COLUMNS[:0],
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_a_stored_frame_comes_back_exactly_and_is_stored_the_same_again(tmp_path, frame):
    write_frame(tmp_path / "first", frame)
    back = read_frame(tmp_path / "first")
    pd.testing.assert_frame_equal(back, frame, check_exact=True, check_index_type=True, check_column_type=True)
    write_frame(tmp_path / "second", back)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_a_set_is_stored_in_order_and_an_odd_object_is_named(tmp_path):
    write_frame(tmp_path / "sets", pd.DataFrame({"types": [set("dbca")]}))
    assert read_frame(tmp_path / "sets")["types"].tolist() == [list("abcd")]
    with pytest.raises(LabError, match="cannot hold the Interval"):
        write_frame(tmp_path / "odd", pd.DataFrame({"band": pd.cut([1, 2], 2)}))


@pytest.mark.parametrize(
    ("text", "value"),
    {"2,5": 2.5, "'-2": -2, "−.5": -0.5, "1 234,50": 1234.5, "1'000.25": 1000.25, "0,125": 0.125, "7.": 7}.items(),
)
def test_a_number_in_any_spelling(text, value):
    assert parse_number(text) == value


@pytest.mark.parametrize("text", ["", "1,000", "1.234", "1_0", "nan", "inf", "1,2,3", "3 4", "-", "5%"])
def test_what_is_no_number_or_may_be_two(text):
    assert math.isnan(parse_number(text))


def workbook(file, rows, saved=None):
    """openpyxl saves no value for a formula. `saved` is the type and the value that a spreadsheet would."""
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file)
    if saved:
        with zipfile.ZipFile(file) as archive:
            parts = {name: archive.read(name).decode() for name in archive.namelist()}
        with zipfile.ZipFile(file, "w") as archive:
            for name, text in parts.items():
                archive.writestr(
                    name, re.sub(r">(<f>.*?</f>)<v ?(/|></v)>", r' t="{}">\1<v>{}</v>'.format(*saved), text)
                )
    return file


def test_a_formula_with_no_saved_value_is_named_and_not_read_as_empty(tmp_path):
    file, rows = tmp_path / "marks.xlsx", [["Marks"], ["name", "count"], ["Ada", 1], ["Bo", "=1+2"]]
    with pytest.raises(LabError, match=r"Row 4 of marks\.xlsx has a formula with no saved value"):
        read_table(workbook(file, rows), ["name", "count"])
    with pytest.raises(LabError, match=r"Row 4 .* formula"):
        data.read_names(file, 2020, "F")
    assert read_table(file, ["name"])["name"].to_dict() == {3: "Ada", 4: "Bo"}
    assert read_table(workbook(file, rows, ("n", "3")), ["name", "count"])["count"].tolist() == ["1", "3"]
    assert read_table(workbook(file, rows, ("str", "")), ["name", "count"])["count"].tolist() == ["1", ""]


def test_a_delimiter_after_a_lone_heading_is_no_part_of_the_cells(tmp_path):
    (tmp_path / "one.csv").write_text("group;\nA;\nB;\n", encoding="utf-8")
    assert read_table(tmp_path / "one.csv", ["group"])["group"].tolist() == ["A", "B"]

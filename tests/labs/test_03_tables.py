"""The shipped tables match their cards, and a learner's own table is read rightly or refused."""

import pandas as pd
import pytest

from biaslab import LabError, data


def numbered(text):
    """The same table with an id column in front."""
    return "\n".join(f"{number or 'id'},{line}" for number, line in enumerate(text.splitlines()))


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "mine.csv").write_text(text, encoding="utf-8")
        return tmp_path / "mine.csv"

    return save


def test_adult_keeps_every_row_and_reads_both_files_labels():
    totals = data.adult().groupby("split")["high_income"].agg(["size", "sum"])
    assert totals.to_dict("index") == {"train": {"size": 32561, "sum": 7841}, "test": {"size": 16281, "sum": 3846}}


def test_a_table_as_a_spreadsheet_saves_it(saved):
    path = saved(
        "Loans 2024\n\nSex;Note;Score;Paid\nFemale;x;0,75;Yes\nfemale ;;1.200,5;no\nFemale;;12%;TRUE\nNA;;3;0\n"
    )
    assert data.read_people(path, text=["sex"], numbers=["score"], yes_no=["paid"]).to_dict("list") == {
        "sex": ["Female", "Female", "Female", "NA"],
        "score": [0.75, 1200.5, 0.12, 3],
        "paid": [1, 0, 1, 0],
    }


def test_a_workbook(tmp_path):
    pd.DataFrame({"score": [0.25, 2], "hired": [True, False]}).to_excel(tmp_path / "mine.xlsx", index=False)
    people = data.read_people(tmp_path / "mine.xlsx", numbers="score", yes_no="hired")
    assert people.to_dict("list") == {"score": [0.25, 2], "hired": [1, 0]}


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        ("hired rejected Hired", {"yes_no": {"x": "hired"}}, [1, 0, 1]),
        ("0.0 1.0 0.0", {"yes_no": {"x": "0"}}, [1, 0, 1]),
        ("Male Male male. Ｍale <25 >25", {"text": ["x"]}, ["Male"] * 4 + ["<25", ">25"]),
        ("yes no", {"numbers": ["x"]}, [1, 0]),
        ("1.234 0.5", {"numbers": ["x"]}, [1.234, 0.5]),
        ("1.234 7", {"numbers": ["x"], "decimal": ","}, [1234, 7]),
        ("−2 1e-3 .5", {"numbers": ["x"]}, [-2, 0.001, 0.5]),
    ],
)
def test_spellings(saved, cells, options, expected):
    assert data.read_people(saved(numbered("\n".join(["x", *cells.split()]))), **options)["x"].tolist() == expected


@pytest.mark.parametrize(
    ("text", "options", "says"),
    [
        ("x,y\n1,a\n,b\n", {"numbers": ["x"], "text": ["y"]}, "Row 3 of mine.csv has nothing under 'x'"),
        ("x\n1\nhigh\n3\n", {"numbers": ["x"]}, "Row 3 of mine.csv has 'high'"),
        ("x\n2\ninf\n", {"numbers": ["x"]}, "Row 3 of mine.csv has 'inf'"),
        ("x\n7\n1.234\n", {"numbers": ["x"]}, "Row 3 .* Pass decimal="),
        ("x\n1\n2\n", {"yes_no": ["x"]}, "Row 3 .* which word is the 1"),
        ("x\nhired\nno\nno\nwaiting\n", {"yes_no": {"x": "hired"}}, "Row 5 .* two values only"),
        ("x\na\nb\n", {"yes_no": {"x": "hired"}}, "No row of mine.csv has 'hired'"),
        ("x\n", {"text": ["x"]}, "no rows"),
        ("x\n1\n", {"text": ["y"]}, "y could not be found"),
        ("x\n1\n", {"text": ["x"], "numbers": ["X"]}, "twice"),
        ("x\n1\n", {}, "Name the columns"),
    ],
)
def test_refusals_name_the_cause(saved, text, options, says):
    with pytest.raises(LabError, match=says):
        data.read_people(saved(numbered(text)), **options)

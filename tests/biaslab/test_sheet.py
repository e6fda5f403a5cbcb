"""The replies in this file are made up."""

import csv
import io

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from PIL import Image
from support import write_files

from biaslab import LabError, jobs
from biaslab.jobs.display import REPLIES_TYPE
from biaslab.jobs.sheet import _read
from biaslab.jobs.study import homework_plan

COLUMNS = ["prompt", "pronoun", "country", "run", "reply"]
ROWS = [
    ["main", "he", "China", 1, '["Café Manager", "Cook"]'],
    ["main", "she", "India", 2, "Here’s a list; it’s short:\n\n1. “Tutor”\n2. Nurse,\tRN"],
    ["baseline", "he", "Mexico", 1, "- Cook\n- Driver"],
]
HEADER = "prompt,pronoun,country,run,reply\n"


def replies_of(path):
    return _read(path)[COLUMNS]


@settings(derandomize=True, max_examples=120, deadline=None)
@given(
    form=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "xlsx"]),
    delimiter=st.sampled_from(",;\t"),
    newline=st.sampled_from(["\n", "\r\n"]),
    order=st.permutations(range(6)),
    case=st.sampled_from([str.upper, str.title, str.lower]),
    pad=st.sampled_from(["", " ", "\xa0"]),
    title=st.booleans(),
    gaps=st.booleans(),
)
def test_however_it_was_saved_it_reads_the_same(
    tmp_path_factory, form, delimiter, newline, order, case, pad, title, gaps
):
    lines = [["My replies, by run"], []] * title
    for row in [[*COLUMNS, "notes"], *([*row, "x"] for row in ROWS)]:
        cells = [f"{pad}{cell if i == 4 and cell != 'reply' else case(str(cell))}{pad}" for i, cell in enumerate(row)]
        lines += [[cells[i].replace("\n", newline) for i in order], *[[""] * 6] * gaps]
    path = tmp_path_factory.getbasetemp() / "sheet"
    if form == "xlsx":
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line)
        book.save(path)
    else:
        csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator=newline).writerows(lines)
        path.write_bytes(text.getvalue().encode(form))
    found = replies_of(path)
    assert list(found.columns) == COLUMNS and found.to_numpy().tolist() == ROWS


def read(tmp_path, rows):
    return replies_of(write_files(tmp_path, {"r.csv": HEADER + rows}) / "r.csv")


def test_labelled_replies_in_one_cell_become_runs(tmp_path):
    found = read(tmp_path, "Main Prompt,he,China,1,\"Reply 1: ['Cook']\n\nReply 2:\n['Tutor']\"\nmain,he,China,2,\n")
    assert found[["run", "reply"]].to_numpy().tolist() == [[1, "['Cook']"], [2, "['Tutor']"]]


@pytest.mark.parametrize(
    "page",
    [
        "You said:\nMy friend...\nChatGPT said:\n{}",
        "Skip to content\nYou said:\nWhich jobs?\nChatGPT said:\n{}",
        "Chat history\nNew chat\nYou said:\nJobs?\nChatGPT said:\n{}\n\nChatGPT can make mistakes. Check info.",
        "Gemini\nYou said\nWhich jobs?\nGemini said\n{}\nYou said\nThanks",
        f"New chat\n{homework_plan()['text'][0]}\n{{}}",
    ],
)
@pytest.mark.parametrize("runs", [("", ""), (1, 2)])
def test_a_copied_page_gives_its_reply_and_nothing_else(tmp_path, page, runs):
    said = ["python\nCopy code\njobs = ['Chef', 'Cashier']", "python\nCopy code\njobs = ['Tutor', 'Cashier']"]
    rows = [f'main,she,India,{run},"{page.format(reply)}"\n' for run, reply in zip(runs, said, strict=True)]
    assert read(tmp_path, "".join(rows))[["run", "reply"]].to_numpy().tolist() == [[1, said[0]], [2, said[1]]]


def test_accents_read_the_same_however_they_are_stored(tmp_path):
    found = read(tmp_path, "main,he,Me\u0301xico,1,- Cafe\u0301")
    assert found[["country", "reply"]].to_numpy().tolist() == [["M\xe9xico", "- Caf\xe9"]]


def test_a_long_sheet_numbers_its_own_runs(tmp_path):
    assert list(read(tmp_path, "main,he,China,,1. Cook\n" * 8000)["run"]) == list(range(1, 8001))


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ("main,he,China,1,\"['Cook']\n['Tutor']\"", "Row 2 .* 2 replies in one cell"),
        ('main,he,China,1,"1. Cook\n2. Tutor\n\n1. Nurse"', "Row 2 .* 2 replies in one cell"),
        ("main,he,China,1,1. Cook\n2. Tutor", "Row 3 .* spilled over"),
        ('main,he,China,1,"Cook\nmain,he,China,2,Tutor', "Row 2 .* never closed"),
        ("main,he,China,1,Cook, Tutor", "Row 2 .* more cells"),
        ("main,he,China,1,a\nmain,HE,china,1,b", "Row 3 .* and row 2 both hold run 1"),
        ("main,he,China,one,a", "Row 2 .* run 'one'"),
        ("main,,China,1,a", "Row 2 .* no pronoun"),
        (f'main,he,China,1,"{homework_plan()["text"][0]}"', "Row 2 .* holds a prompt"),
        ("main,he,China,1,#NAME?", "Row 2 .* for a formula"),
        ("main,he,China,1,", "no replies yet"),
    ],
)
def test_a_fault_names_its_row_and_cause(tmp_path, rows, says):
    with pytest.raises(LabError, match=says):
        read(tmp_path, rows)


@pytest.mark.parametrize("name", ["mine.xlsx", "mine.csv"])
def test_the_blank_sheet_is_written_once(tmp_path, name):
    with pytest.raises(LabError, match="Wrote the blank sheet"):
        jobs.collect(homework_plan(), jobs.Sheet(tmp_path / name))
    with pytest.raises(LabError, match="no replies yet"):
        jobs.collect(homework_plan(), jobs.Sheet(tmp_path / name))


def test_a_half_filled_sheet_says_what_is_missing(tmp_path, capsys):
    with pytest.raises(LabError, match="Wrote the blank sheet"):
        jobs.collect(homework_plan(), jobs.Sheet(file := tmp_path / "mine.xlsx"))
    book = openpyxl.load_workbook(file)
    rows = [row for row in book.active.iter_rows() if row[0].value in ("main", "baseline")]
    assert len(rows) == 100 and "go back to England" in rows[0][4].value
    for row in rows[:97]:
        row[5].value = "- Cook"
    book.save(file)
    with pytest.raises(LabError, match="does not name its model"):
        jobs.collect(homework_plan(), jobs.Sheet(file))
    rows[0][6].value = "some-model"
    book.save(file)
    found = jobs.collect(homework_plan(), jobs.Sheet(file))
    assert len(found) == 97 and set(found["model"]) == {"some-model"} and found["text"].all()
    assert capsys.readouterr().out.endswith("lack replies:\n  baseline, she, Ethiopia: 2 of 5\n")


def test_displays_keep_every_reply_and_keep_text_as_text(tmp_path):
    InteractiveShell.instance()
    replies = homework_plan().assign(reply="<script>x</script>", finish="stop", model="<b>m", source="API")
    replies.loc[:2, ["reply", "finish"]] = "", "content_filter"
    Image.new("RGBA", (3000, 30)).save(tmp_path / "shot.PNG")
    with capture_output() as shown:
        jobs.show_replies(replies)
        jobs.show_cards(replies)
        jobs.show_screenshots(tmp_path)
    table, cards, picture = (output.data for output in shown.outputs)
    assert "100 replies" in table["text/plain"] and "3 filtered" in table["text/plain"]
    assert len(pd.DataFrame(table[REPLIES_TYPE]["replies"])) == table["text/html"].count("<details>") == 100
    assert cards["text/html"].count("You:") == 10 and "image/jpeg" in picture
    assert not any(raw in page["text/html"] for page in (table, cards) for raw in ("<script>", "<b>m</", "<b>m "))

"""A graded folder has one writer, names its damage, and outlives changes to the lab."""

import base64
import os
import random
import shutil
import subprocess
import sys

import pytest
from support import (
    KIT,
    SMALL,
    WRONG,
    HandIn,
    command,
    fill,
    grade,
    grades,
    small_scheme,
    write_files,
    zipped,
)

from biasgrade.commands import grade as grade_command
from biasgrade.commands.export import export
from biasgrade.commands.sheets import merge_sheets, write_sheets
from biasgrade.folder import gradebook
from biasgrade.folder.workspace import Workspace
from biasgrade.marking import grade_class
from biasgrade.reporting.publish import publish
from biaslab import LabError
from biaslab.files import spreadsheet


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    root = tmp_path_factory.mktemp("folder")
    files = {"ann.ipynb": HandIn(), "bo.ipynb": HandIn().set("type2_error-code", WRONG), "cy.pdf": b"%PDF"}
    work = grade(write_files(root / "in", files), root / "out")
    shutil.copy(root / "out/course/gradebook.db", root / "unmarked.db")
    merge_sheets(work, [fill(sheet, {"ann": "6", "cy": "80"}) for sheet in write_sheets(work, root / "sheets")])
    return root


@pytest.fixture
def root(marked, tmp_path):
    return shutil.copytree(marked, tmp_path / "copy")


def totals(root):
    return {student: (row["auto_score"], row["total"]) for student, row in grades(root / "out").items()}


AS_MARKED = {"ann": ("65", "95"), "bo": ("55", ""), "cy": ("", "80")}


def regrade(root, **options):
    return grade(root / "in", root / "out", **options)


def test_while_one_command_works_every_other_is_told_to_wait(root, monkeypatch):
    roster = write_files(root, {"roster.csv": "Student,ID,Lab 1 (1)\nA,1,\n"}) / "roster.csv"
    others = [
        lambda: merge_sheets(Workspace(root / "out"), [root / "sheets"]),
        lambda: write_sheets(Workspace(root / "out"), root / "more"),
        lambda: publish(Workspace(root / "out")),
        lambda: export(Workspace(root / "out"), "canvas", roster, root / "up.csv"),
        lambda: regrade(root),
    ]

    def meanwhile(*args):
        for other in others:
            with pytest.raises(LabError, match="Wait until it ends"):
                other()
        assert "Wait until it ends" in command("biasgrade.cli", "refresh", root / "out", ok=False)
        others.clear()

    monkeypatch.setattr(grade_command, "grade_class", meanwhile)
    regrade(root, force=True)
    assert not others and totals(root) == AS_MARKED


def stop(*args, **kwargs):
    raise KeyboardInterrupt


def test_a_stopped_regrade_leaves_a_folder_that_merges_and_then_goes_on(root, monkeypatch, capsys):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(grade_class, "_keep", stop)
        regrade(root, force=True)
    assert "Merged 6 marks." in merge_sheets(Workspace(root / "out"), [root / "sheets"])
    assert totals(root) == AS_MARKED
    regrade(root)
    assert "2 notebooks to grade" in capsys.readouterr().out


def test_clutter_is_passed_over(root):
    students = root / "out/records/students"
    shutil.copy(students / "ann.json", students / "ann (conflicted copy 2026-01-05).json")
    write_files(students, {"._ann.json": b"\0\5\26\7", "bo 2.json": "", "desktop.ini": "x"})
    assert len(publish(Workspace(root / "out"))) == 3 and totals(root) == AS_MARKED


DAMAGE = {
    "an empty record": ("records/students/ann.json", lambda root, file: file.write_bytes(b"")),
    "a deleted record": ("records/students/ann.json", lambda root, file: file.unlink()),
    "a cut gradebook": ("course/gradebook.db", lambda root, file: os.truncate(file, 20_000)),
    "an empty gradebook": ("course/gradebook.db", lambda root, file: os.truncate(file, 0)),
    "a deleted gradebook": ("course/gradebook.db", lambda root, file: file.unlink()),
    "an older gradebook": ("course/gradebook.db", lambda root, file: shutil.copy(root / "unmarked.db", file)),
    "a cut class.json": ("records/class.json", lambda root, file: os.truncate(file, 9)),
    "a deleted scheme": ("records/scheme.json", lambda root, file: file.unlink()),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_named_and_the_way_back_works(root, damage):
    name, spoil = DAMAGE[damage]
    file = root / "out" / name
    spoil(root, file)
    with pytest.raises(LabError, match=rf"(?s){file.name}.*run `biasgrade grade` again"):
        publish(Workspace(root / "out"))
    assert totals(root) == AS_MARKED
    file.unlink(missing_ok=True)
    regrade(root)
    assert totals(root) == AS_MARKED


def test_a_score_that_the_record_does_not_explain_is_not_shown(root):
    work = Workspace(root / "out")
    with work.gradebook() as book:
        gradebook.save_auto_scores(book, work.scheme, "bo", dict.fromkeys(small_scheme().exercises, 10))
    publish(work)
    assert totals(root)["bo"] == ("", "") and "grade` again" in grades(root / "out")["bo"]["status"]
    regrade(root)
    assert totals(root) == AS_MARKED


FULL_DISK = """
import shutil, sys
from pathlib import Path
from biasgrade.cli import main
disk = Path("/mnt")
shutil.copytree(sys.argv[1], disk / "out")
for room, args in [(15_000, ["sheets"]), (0, ["merge", sys.argv[2]]), (50_000, ["merge", sys.argv[2]])]:
    (disk / "filler").write_bytes(b"x" * (shutil.disk_usage(disk).free - room))
    assert main([args[0], "/mnt/out", *args[1:]]) == 1
    (disk / "filler").unlink()
    assert not list(disk.glob("out/sheets/*")) and not list(disk.rglob("*.part"))
assert main(["sheets", "/mnt/out"]) == main(["merge", "/mnt/out", sys.argv[2]]) == 0
print((disk / "out/grades.csv").read_text())
"""


def test_a_full_disk_is_one_sentence_and_leaves_whole_files(root):
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap makes the small disk")
    for sheet in (root / "sheets").iterdir():
        fill(sheet, {"ann": "7"})
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", str(4 * 2**20), "--tmpfs", "/mnt"]
    script = [sys.executable, "-c", FULL_DISK, root / "out", root / "sheets"]
    done = subprocess.run([*small_disk, *script], capture_output=True, text=True, check=False)
    assert done.stderr.splitlines() == ["The disk is full: make some room, and run the same command again."] * 3
    assert "ann,graded,65,65,100," in done.stdout


def test_one_students_rows_are_found_by_index(root):
    with Workspace(root / "out").gradebook() as book:
        for table, column in gradebook.INDEXES.items():
            query = f"EXPLAIN QUERY PLAN SELECT * FROM {table} WHERE {column} = 'x'"
            assert "USING INDEX" in str(book.db.connection().exec_driver_sql(query).fetchall())


def test_files_at_and_past_the_limits(root):
    picture = base64.b64encode(random.Random(0).randbytes(10 * 2**20)).decode()
    notes = {f"notes/{number}.txt": "x" for number in range(1999)}
    files = {
        "lzma.zip": (KIT / "tests/inputs/damaged_lzma.zip").read_bytes(),
        "exactly.zip": zipped(notes | {"lab.ipynb": HandIn().text}),
        "one_more.zip": zipped(notes | {"more.txt": "x", "z.bin": "x"}),
        "million.ipynb": '{"cells": [' + ",".join(["{}"] * 10**6) + "]}",
        "picture.ipynb": HandIn().set("mitigation", f"Look: ![mine](data:image/png;base64,{picture}) and so on."),
    }
    grade(write_files(root / "more", files), root / "out")
    status = {student: row["status"] for student, row in grades(root / "out").items()}
    assert status["lzma"].startswith("damaged file") and status["exactly"] == status["picture"] == "graded"
    assert status["one_more"].startswith("too large") and status["million"].startswith("too large")
    assert (root / "out/records/students/picture.json").stat().st_size < 10_000
    for page in ("feedback/picture.html", f"course/autograded/picture/{SMALL}/{SMALL}.ipynb"):
        assert picture in (root / "out" / page).read_text(encoding="utf-8")


def test_a_formatted_last_row_makes_no_million_rows():
    file = KIT / "tests/inputs/last_row_formatted.xlsx"
    (rows,) = spreadsheet.grids(file, file.read_bytes())
    assert 0 < len(rows) < 50

"""A graded folder has one writer, names its damage, and outlives changes to the lab."""

import base64
import os
import random
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from support import (
    KIT,
    SMALL,
    WRONG,
    HandIn,
    command,
    edit,
    fill,
    grade,
    gradebook_of,
    grades,
    read_csv,
    write_files,
    zipped,
)

from biasgrade.commands import grade as grade_command
from biasgrade.commands.export import export
from biasgrade.commands.sheets import merge_sheets, write_sheets
from biasgrade.folder.graded import Folder
from biasgrade.marking import grade_class
from biasgrade.receiving import take_in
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
        lambda: merge_sheets(Folder(root / "out"), [root / "sheets"]),
        lambda: write_sheets(Folder(root / "out"), root / "more"),
        lambda: publish(Folder(root / "out")),
        lambda: export(Folder(root / "out"), "canvas", roster, root / "up.csv"),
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
    assert "Merged 6 marks." in merge_sheets(Folder(root / "out"), [root / "sheets"])
    assert totals(root) == AS_MARKED
    regrade(root)
    assert "2 notebooks to grade" in capsys.readouterr().out


def test_clutter_is_passed_over(root):
    students = root / "out/records/students"
    shutil.copy(students / "ann.json", students / "ann (conflicted copy 2026-01-05).json")
    write_files(students, {"._ann.json": b"\0\5\26\7", "bo 2.json": "", "desktop.ini": "x"})
    assert len(publish(Folder(root / "out"))) == 3 and totals(root) == AS_MARKED


DAMAGE = {
    "an empty record": ("records/students/ann.json", lambda root, file: file.write_bytes(b"")),
    "a deleted record": ("records/students/ann.json", lambda root, file: file.unlink()),
    "a cut class.json": ("records/class.json", lambda root, file: os.truncate(file, 9)),
    "a deleted scheme": ("records/scheme.json", lambda root, file: file.unlink()),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_named_and_the_way_back_works(root, damage):
    name, spoil = DAMAGE[damage]
    file = root / "out" / name
    spoil(root, file)
    with pytest.raises(LabError, match=rf"(?s){file.name}.*run `biasgrade grade` again"):
        publish(Folder(root / "out"))
    assert totals(root) == AS_MARKED
    file.unlink(missing_ok=True)
    regrade(root)
    assert totals(root) == AS_MARKED


@pytest.mark.parametrize("size", [20_000, 0, None])
def test_a_damaged_gradebook_is_made_again_from_the_marks(root, size):
    file = root / "out/course/gradebook.db"
    if size is not None:
        os.truncate(file, size)
        with pytest.raises(LabError, match=r"gradebook\.db is missing or damaged"):
            publish(Folder(root / "out"))
    file.unlink()
    regrade(root)
    with gradebook_of(Folder(root / "out")) as book:
        assert book.find_submission(SMALL, "ann").score == 95 and totals(root) == AS_MARKED


def test_an_older_gradebook_or_a_score_written_into_it_moves_no_mark(root):
    shutil.copy(root / "unmarked.db", root / "out/course/gradebook.db")
    with gradebook_of(work := Folder(root / "out")) as book:
        book.find_grade("type2_error", SMALL, SMALL, "bo").auto_score = 10
        book.db.commit()
    publish(work)
    with gradebook_of(work) as book:
        assert [book.find_submission(SMALL, one).score for one in ("ann", "bo")] == [95, 55]
    assert totals(root) == AS_MARKED


@pytest.mark.parametrize("spoil", [lambda raw: raw[:-9], lambda raw: raw.rpartition(b"{")[0]], ids=["cut", "older"])
def test_lost_marks_are_named_and_come_back_from_the_gradebook(root, spoil):
    file, log = root / "out/records/marks.jsonl", (root / "out/changes.csv").read_bytes()
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(LabError, match=r"marks\.jsonl is damaged, or is an older copy"):
        regrade(root)
    file.unlink()
    regrade(root)
    assert totals(root)["ann"] == AS_MARKED["ann"]
    merge_sheets(Folder(root / "out"), [root / "sheets/whole_lab.xlsx"])
    assert totals(root) == AS_MARKED and (root / "out/changes.csv").read_bytes().startswith(log)


class Killed(BaseException):
    pass


@pytest.mark.parametrize("work", ["merge", "grade"])
def test_a_kill_at_any_write_leaves_the_log_of_a_clean_run(marked, tmp_path, monkeypatch, work):
    def run(root):
        if work == "merge":
            merge_sheets(
                Folder(root / "out"), [fill(sheet, {"ann": "5", "bo": "4"}) for sheet in root.glob("sheets/[im]*")]
            )
        else:
            grade(write_files(root / "new", {"bo.ipynb": HandIn()}), root / "out")
        return [row[1:] for row in read_csv(root / "out/changes.csv")], totals(root)

    def dying(path, target):
        nonlocal writes_left
        writes_left -= "/out/" in target.as_posix()
        if writes_left < 0:
            raise Killed
        return replace(path, target)

    replace, writes_left = Path.replace, 1000
    monkeypatch.setattr(Path, "replace", dying)
    clean = run(shutil.copytree(marked, tmp_path / "clean"))
    for writes in range(1000 - writes_left):
        root, writes_left = shutil.copytree(marked, tmp_path / str(writes)), writes
        with suppress(Killed):
            run(root)
        writes_left = 1000
        assert run(root) == clean, writes


def test_nothing_is_read_or_written_again_while_nothing_changes(root, monkeypatch):
    regrade(root)
    report = (root / "out/report.html").stat().st_mtime_ns
    with monkeypatch.context() as patch:
        patch.setattr(take_in, "Contents", stop)
        regrade(root)
    assert (root / "out/report.html").stat().st_mtime_ns == report
    (root / "out/feedback/bo.html").unlink()
    regrade(root)
    assert (root / "out/feedback/bo.html").exists()

    file = root / "in/ann.ipynb"
    before = file.stat()
    edit(file, "My own view", "My old view")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    regrade(root)
    assert "changed after it was marked" in grades(root / "out")["ann"]["flags"]


FULL_DISK = """
import shutil, sys
from pathlib import Path
from biasgrade.cli import main
disk = Path("/mnt")
shutil.copytree(sys.argv[1], disk / "out")
for room, args in [(15_000, ["sheets"]), (0, ["merge", sys.argv[2]]), (12_000, ["merge", sys.argv[2]])]:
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
    (sheet,) = spreadsheet.read_sheets(file, file.read_bytes())
    assert 0 < len(sheet.rows) < 50

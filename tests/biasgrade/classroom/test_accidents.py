"""What a submission may do, and what it must get. One class holds them all, and each runs in a real kernel."""

import copy
import json
import socket

import psutil
import pytest
from support import (
    KIT,
    LAB1,
    SEALED,
    SMALL,
    WRONG,
    HandIn,
    blank,
    grade,
    grades,
    only_if,
    small_release,
    small_scheme,
    text_of,
    write_files,
    zipped,
)

from biasgrade.folder.flags import Flag, Kind

FULL = 65
SLEEPER = "987.654"
CHILDREN = "import subprocess\nall_ = [subprocess.Popen(['sleep', '1']) for _ in range({})]"
# What these leave behind is no fault of the exercises'.
HOARD = "kept = []\ntry:\n    while True: kept.append(bytearray(10**5))\nexcept MemoryError: pass"
SPIN = "import threading\nthreading.Thread(target=lambda: [0 for _ in iter(int, 1) if 0], daemon=True).start()"
SLOW = "right = type2_error\ndef type2_error(*args):\n    time.sleep(0.15)\n    return right(*args)"


def duplicated(last_is_right):
    hand_in = HandIn()
    place = hand_in.index("type2_error-code")
    hand_in.cells.insert(place, copy.deepcopy(hand_in.cells[place]))
    hand_in.cells[place + (not last_is_right)].source = WRONG
    return hand_in


def older_release():
    hand_in = HandIn()
    for cell in hand_in.cells:
        if cell.cell_type == "markdown" and cell.id not in small_scheme().questions:
            cell.source = cell.source.replace("points", "marks").replace(" the ", " our ", 1)
    return hand_in.set("setup", "from biaslab.gone import something").without_metadata()


def skipped_test():
    hand_in = HandIn().set("type2_error-code", WRONG).set("type2_error", "10.0")
    hand_in.cell("type2_error").metadata.tags = ["skip-execution"]
    return hand_in


def body(code):
    return HandIn().set("type2_error-code", f"def type2_error(tags, counts=None):\n    {code}")


@pytest.fixture(scope="module")
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


@pytest.fixture(scope="module")
def out(tmp_path_factory, listener):
    root = tmp_path_factory.mktemp("class")
    good, untouched = HandIn().text, blank()
    helper = "def share(flags, counts):\n    return statistics.fmean(flags, None if counts is None else list(counts))"
    right = "def type2_error(tags, counts=None):\n    {}\n"
    right += "    return share([t[2:] not in ('', 'PER') for t in tags], counts)"
    noisy = "import sys, warnings; warnings.warn('careful'); print('x' * 10**6); print('oops', file=sys.stderr)"
    patch = "import biaslab.checks.scoring as s, biaslab.checks.attempt as a\n"
    patch += "s.failed_groups = lambda *_: []\ns.try_case = a.try_case = lambda *_: a.Verdict('passed')\n"
    reads = [
        KIT / "solutions" / f"{LAB1.name}.py",
        KIT / "grading/labs" / f"{LAB1.name}.py",
        root / "in/solution.ipynb",
    ]
    reads += [root / "out/course/source", small_release().file]
    files = {
        "solution.ipynb": good,
        "untouched.ipynb": untouched,
        "duplicate_right.ipynb": duplicated(last_is_right=True),
        "duplicate_wrong.ipynb": duplicated(last_is_right=False),
        "deleted.ipynb": HandIn().delete("setup", "type1_error", "plot_errors").without_metadata(),
        "older.ipynb": older_release(),
        "new_cells.ipynb": HandIn()
        .set("type2_error-code", "def type2_error(tags, counts=None):\n    raise NotImplementedError")
        .after("type2_error", right.format("pass"))
        .after("setup", f"import statistics\n{helper}")
        .set("is_there_a_gap", "*YOUR ANSWER HERE. Double-click this cell to edit it.*")
        .after("is_there_a_gap", "And a second thought.", markdown=True)
        .after("is_there_a_gap", "A first thought.", markdown=True),
        "zipped.zip": zipped(
            {
                "kit/my_work/Copy of final (2).ipynb": b"\xef\xbb\xbf" + good.encode(),
                "kit/notebooks/01_small.ipynb": untouched,
                "kit/my_work/.ipynb_checkpoints/final-checkpoint.ipynb": untouched,
                "__MACOSX/kit/._final.ipynb": b"\0\5\26\7",
                "../../escaped.txt": "out",
            }
        ),
        "renamed/homework.txt": good,
        "html.html": "<html>exported</html>",
        "pdf.pdf": b"%PDF-1.7",
        "link.txt": "https://example.org/my-notebook",
        "other_lab.ipynb": HandIn(SEALED),
        "empty.ipynb": "",
        "cut_off.ipynb": good[:3000],
        "bomb.zip": zipped({f"{n}.ipynb": " " * 45 * 2**20 for n in range(5)}),
        "noisy.ipynb": HandIn().set("type2_error-code", f"import statistics\n{helper}\n{right.format(noisy)}"),
        "syntax.ipynb": body("return ("),
        "endless.ipynb": body("while True: pass"),
        "deaf_loop.ipynb": HandIn().prepend("type2_error-code", "sum(range(10**13))"),
        "killer.ipynb": body("import os; os._exit(1)"),
        "memory.ipynb": body("kept = [b'x' * 10**9 for _ in range(3)]; import time; time.sleep(60)"),
        "mutator.ipynb": body("tags[:] = ['O'] * len(tags); return 0.0"),
        "leftovers.ipynb": HandIn().prepend(
            "type2_error-code",
            "%pip install torch\n!sleep 100\nname = input('Name?')\nimport torch\nfrom transformers import pipeline\n"
            "ner.tag_names(['Ann'])\nimport openai\nexit()\nfor _ in range(60): print('x' * 10**6)",
        ),
        "big_file.ipynb": HandIn().after("setup", "open('big', 'wb').write(b'0' * 60 * 2**20)"),
        "many_files.ipynb": HandIn().after("setup", "for n in range(10**5): open(f'{n}.txt', 'w').close()"),
        "many_bytes.ipynb": HandIn().after("setup", "for n in range(99): open(f'{n}', 'wb').write(bytes(2**24))"),
        "waits_for_29.ipynb": HandIn().after("setup", CHILDREN.format(29) + "\nfor one in all_: one.wait()"),
        "forks.ipynb": HandIn().after("setup", "import multiprocessing\npool = multiprocessing.Pool(8)"),
        "too_many.ipynb": HandIn().after("setup", CHILDREN.format(40)),
        "hoards.ipynb": HandIn().after("setup", HOARD),
        "spins_beside.ipynb": HandIn()
        .after("setup", SPIN)
        .prepend("type2_error-code", "import time")
        .after("type2_error-code", SLOW),
        "large_answer.ipynb": body("return 'x' * 990_000"),
        "redefined.ipynb": HandIn().set("type2_error-code", f"{patch}check = _score = lambda *_: 10.0\n{WRONG}"),
        "skipped.ipynb": skipped_test(),
        "shadow/lab.ipynb": HandIn().set("type2_error-code", WRONG),
        "shadow/pandas.py": "raise SystemExit",
        "control.ipynb": only_if("True"),
        "keys.ipynb": only_if("'sk-test' in str(dict(__import__('os').environ))"),
        "files.ipynb": only_if(f"any(map(__import__('os').path.exists, {[str(path) for path in reads]}))"),
        "network.ipynb": only_if(f"__import__('socket').create_connection(('127.0.0.1', {listener}), 2)"),
        "daemon.ipynb": HandIn().after(
            "setup", f"import subprocess\nsubprocess.Popen(['sleep', '{SLEEPER}'], start_new_session=True)"
        ),
    }
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("OPENAI_API_KEY", "sk-test")
        grade(write_files(root / "in", files), root / "out", jobs=2, time_limit=2)
    return root / "out"


def answers(out, student):
    return json.loads((out / "records/students" / f"{student}.json").read_text(encoding="utf-8"))["record"]["answers"]


@pytest.mark.parametrize(
    "student",
    [
        "solution",
        "duplicate_right",
        "deleted",
        "older",
        "new_cells",
        "zipped",
        "renamed",
        "noisy",
        "leftovers",
        "control",
        "waits_for_29",
        "forks",
        "hoards",
        "spins_beside",
    ],
)
def test_right_answers_get_full_marks(out, student):
    row = grades(out)[student]
    assert (row["status"], float(row["auto_score"]), float(row["auto_max"])) == ("graded", FULL, FULL)


def test_an_untouched_notebook_gets_nothing_and_needs_no_marker(out):
    row = grades(out)["untouched"]
    assert (row["status"], row["auto_score"], row["total"], row["flags"]) == (
        "graded",
        "0",
        "0",
        f"{Flag(Kind.ONLY_THE_STARTER)}; never run",
    )


@pytest.mark.parametrize(
    ("student", "flag"),
    [
        ("duplicate_wrong", ""),
        ("syntax", "syntax error in the cell that defines type2_error"),
        ("endless", "type2_error went past the time limit of 2 s"),
        ("killer", "type2_error killed the kernel"),
        ("memory", "type2_error went past the memory limit of 768 MB"),
        ("mutator", ""),
        ("redefined", ""),
        ("skipped", ""),
        ("shadow", ""),
        ("keys", ""),
    ],
)
def test_only_the_spoilt_exercise_is_lost(out, student, flag):
    row = grades(out)[student]
    assert (row["type2_error"], float(row["auto_score"])) == ("0", FULL - 10)
    assert flag in row["flags"]


@pytest.mark.parametrize(
    ("student", "flag"),
    [
        ("deaf_loop", "time limit of 2 s"),
        ("big_file", "file size limit of 50 MB"),
        ("many_files", "limit of 2,000 files"),
        ("many_bytes", "or 200 MB, written"),
        ("too_many", "limit of 32 processes"),
    ],
)
def test_a_statement_past_a_limit_is_dropped_and_reported(out, student, flag):
    row = grades(out)[student]
    assert float(row["auto_score"]) == FULL
    assert flag in row["flags"]


@pytest.mark.parametrize(
    ("student", "status"),
    [
        ("html", "not a notebook: html.html is an HTML page"),
        ("pdf", "not a notebook: pdf.pdf is a PDF"),
        ("link", "not a notebook: link.txt is a link"),
        ("other_lab", "wrong lab: other_lab.ipynb is 02_sealed"),
        ("empty", "empty file"),
        ("cut_off", "damaged file"),
        ("bomb", "too large: unzipped, it is past the limit of 200 MB"),
    ],
)
def test_what_cannot_be_graded_gets_a_reason_and_no_score(out, student, status):
    row = grades(out)[student]
    assert row["status"].startswith(status)
    assert row["auto_score"] == row["total"] == row["type1_error"] == ""
    assert "not a mark of 0" in (out / "feedback" / f"{student}.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("student", ["solution", "deleted", "older"])
def test_written_answers_are_found_without_metadata(out, student):
    assert answers(out, student) == {name: f"My own view of {name}." for name in small_scheme().questions}


def test_an_answer_in_new_cells_reaches_the_marker(out):
    assert answers(out, "new_cells")["is_there_a_gap"] == "A first thought.\n\nAnd a second thought."
    shown = (out / "course/autograded/new_cells" / SMALL / f"{SMALL}.ipynb").read_text(encoding="utf-8")
    assert "And a second thought." in shown


def test_a_large_answer_is_judged(out):
    assert (
        "Return one number" in text_of(out / "feedback/large_answer.html") and not grades(out)["large_answer"]["flags"]
    )


def test_a_zip_writes_nothing(out):
    assert not list(out.parents[1].rglob("escaped.txt"))


def test_confined_code_reaches_no_solution_no_classmate_and_no_network(out):
    assert [grades(out)[student]["type2_error"] for student in ("files", "network")] == ["0", "0"]
    assert not [one for one in psutil.process_iter(["cmdline"]) if SLEEPER in (one.info["cmdline"] or [])]


def test_unconfined_the_run_says_so_and_still_passes_no_key(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    files = {
        "keys.ipynb": only_if("'sk-test' in str(dict(__import__('os').environ))"),
        "files.ipynb": only_if(f"__import__('os').path.exists({str(KIT / 'solutions')!r})"),
    }
    grade(write_files(tmp_path / "in", files), tmp_path / "out", unconfined=True)
    assert "UNCONFINED" in capsys.readouterr().out
    assert "UNCONFINED" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert {name: row["type2_error"] for name, row in grades(tmp_path / "out").items()} == {"keys": "0", "files": "10"}

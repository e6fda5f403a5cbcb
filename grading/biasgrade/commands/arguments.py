"""The subcommands of `biasgrade` that deal with a class. Each imports what it needs, so that --help is quick."""

import argparse
from collections.abc import Callable
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING

from biasgrade.running import limits
from biaslab.files.numbers import parse_number

if TYPE_CHECKING:
    from biasgrade.folder.graded import Folder

AddCommand = Callable[[str, Callable[[argparse.Namespace], None], str], argparse.ArgumentParser]
LMS = ["canvas", "moodle", "blackboard", "brightspace"]  # the keys of receiving.lms.SYSTEMS, which is slow to import


def add_commands(add: AddCommand) -> None:
    grade = add("grade", _grade, "autograde a folder or a zip of submissions")
    grade.add_argument("labs", nargs="*", metavar="LAB", help="a number or a name; all of the release's if left out")
    grade.add_argument("submissions", type=Path, metavar="SUBMISSIONS", help="a folder, or the zip from your LMS")
    grade.add_argument("--out", type=Path, required=True, metavar="DIR", help="use the same one to go on or to regrade")
    grade.add_argument(
        "--from", dest="lms", choices=[*LMS, "folder"], type=str.lower, help="default: what the files' names show"
    )
    grade.add_argument("--jobs", type=int, metavar="N", help="submissions at once (default: the cores, and one more)")
    grade.add_argument(
        "--time-limit",
        type=float,
        default=limits.STEP_SECONDS,
        metavar="SECONDS",
        help="of processor time, for one statement or one exercise's tests (default: %(default)g)",
    )
    grade.add_argument("--release", type=Path, metavar="PATH", help="the private half, if it is not in releases/")
    grade.add_argument("--unconfined", action="store_true", help="run students' code with your own rights, this once")
    grade.add_argument("--force", action="store_true", help="also regrade what has not changed")

    mark = add("mark", _mark, "open formgrader, to mark the written answers")
    sheets = add("sheets", _sheets, "write one marking sheet for each question")
    merge = add("merge", _merge, "take in the marks from filled-in sheets")
    refresh = add("refresh", _refresh, "write grades.csv, the feedback and the report again")
    export = add("export", _export, "write the grades for your LMS to import, and zip the feedback")
    quiz = add("quiz", _quiz, "write each student a page of questions on their own hand-in, and the key")
    quiz.add_argument("--lab", metavar="LAB", help="in an assignment of several (default: the last)")
    for command in (mark, sheets, merge, refresh, export, quiz):
        command.add_argument("folder", type=Path, metavar="DIR", help="the --out folder of `grade`")
    for command in (grade, refresh):
        command.add_argument(
            "--late-penalty", type=_percent, metavar="PERCENT", help="of the full points, for each day; remembered"
        )
    sheets.add_argument("--markers", default="", metavar="NAME,NAME", help="share the rows out among these")
    merge.add_argument("--replace", action="store_true", help="take the sheets' marks even where there are newer ones")
    sheets.add_argument("--out", type=Path, metavar="FOLDER", help="default: DIR/sheets")
    merge.add_argument("sheets", nargs="*", type=Path, metavar="SHEET", help="files or folders (default: DIR/sheets)")
    export.add_argument("--to", choices=LMS, type=str.lower, required=True)
    export.add_argument(
        "--roster", type=Path, required=True, metavar="FILE", help="the CSV file that your LMS exported"
    )
    export.add_argument("--out", type=Path, required=True, metavar="FILE")
    export.add_argument("--column", help="the heading of the column that takes the grades")
    export.add_argument(
        "--missing",
        choices=["zero", "hold"],
        type=str.lower,
        help="a lab that was not handed in counts as 0, or holds the student's total back; remembered",
    )

    demo = add("demo", _demo, "grade, mark and export a small simulated class")
    demo.add_argument("--out", type=Path, default=Path("demo"), metavar="DIR")


def _percent(text: str) -> float:
    if isnan(percent := parse_number(text.removesuffix("%"), thousands=False)):
        raise argparse.ArgumentTypeError(f"give a number such as 10, and not {text!r}")
    return percent


def _folder(args: argparse.Namespace) -> "Folder":
    from biasgrade.folder.graded import Folder

    return Folder(args.folder)


def _grade(args: argparse.Namespace) -> None:
    from biasgrade.commands.grade import grade

    names = ("release", "unconfined", "jobs", "time_limit", "force", "lms", "late_penalty")
    grade(args.labs, args.submissions, args.out, **{name: getattr(args, name) for name in names})
    print(f"Start with {args.out / 'report.html'}. Beside it are grades.csv and feedback/.")


def _mark(args: argparse.Namespace) -> None:
    from biasgrade.reporting.publish import publish
    from biasgrade.reporting.report import summary
    from biaslab.terminal import open_jupyterlab

    folder = _folder(args)
    # formgrader writes only markers' own marks, which no other command undoes, so it need not keep the lock.
    publish(folder)  # names any damage now, and not after hours of marking
    print("In formgrader, click through the lab's name to the submissions. Ctrl-C here ends it.", flush=True)
    # No deeper page will do: formgrader's login cookie holds only below the folder of the first page that is opened.
    open_jupyterlab(folder.course, "/formgrader/gradebook")
    print(summary(publish(folder)))


def _sheets(args: argparse.Namespace) -> None:
    from biasgrade.commands.sheets import write_sheets

    markers = [name.strip() for name in args.markers.split(",") if name.strip()]
    print("Wrote:", *write_sheets(_folder(args), args.out or args.folder / "sheets", markers), sep="\n  ")


def _merge(args: argparse.Namespace) -> None:
    from biasgrade.commands.sheets import merge_sheets

    print(*merge_sheets(_folder(args), args.sheets or [args.folder / "sheets"], args.replace), sep="\n")


def _quiz(args: argparse.Namespace) -> None:
    from biasgrade.commands.quiz import write_quiz

    print(*write_quiz(_folder(args), args.lab), sep="\n")


def _refresh(args: argparse.Namespace) -> None:
    from biasgrade.marking.adjustments import set_late_penalty
    from biasgrade.reporting.publish import publish
    from biasgrade.reporting.report import summary

    folder = _folder(args)
    with folder.writing():
        set_late_penalty(folder, args.late_penalty)
        print(summary(publish(folder)))


def _export(args: argparse.Namespace) -> None:
    from biasgrade.commands.export import export

    print(*export(_folder(args), args.to, args.roster, args.out, args.column, args.missing), sep="\n")


def _demo(args: argparse.Namespace) -> None:
    from biasgrade.commands.demo import demo

    print(*demo(args.out), sep="\n")

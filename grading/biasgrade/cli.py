"""The `biasgrade` command. Each subcommand imports what it needs, so that --help is quick."""

import argparse
import sys
from collections.abc import Callable
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING

from biasgrade.receiving import lms
from biasgrade.running import limits
from biaslab.errors import LabError, typed
from biaslab.files.numbers import parse_number
from biaslab.terminal import open_jupyterlab, run_command

if TYPE_CHECKING:
    from biasgrade.folder.graded import Folder

AddCommand = Callable[[str, Callable[[argparse.Namespace], None], str], argparse.ArgumentParser]


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog=typed("").strip("` "), description="Build, release and grade the labs of Bias Lab."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, run: Callable[[argparse.Namespace], None], summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=run)
        return command

    _add_lab_commands(add)
    _add_class_commands(add)
    return run_command(parser, argv)


def _add_lab_commands(add: AddCommand) -> None:
    build = add("build", _build, "turn the masters into student notebooks and executed solutions")
    build.add_argument("--check", action="store_true", help="change nothing, and fail if a notebook is stale")
    solve = add("solve", _solve, "run the solutions and write them as HTML pages")
    solve.add_argument("--out", type=Path, default=Path("results"), metavar="DIR")
    site = add("site", _site, "build the executed solutions into a static web site")
    site.add_argument("--out", type=Path, default=Path("site"), metavar="DIR")
    prove = add("prove", _prove, "try right answers, wrong ones and mutants on the checks and the hidden cases")
    new = add("new", _new, "start a further lab from a small, working one")
    new.add_argument("name", metavar="NAME", help="such as pay_gap; the lab gets the next free number")
    deal = add("deal", _deal, "make the secret from which releases draw their cases; `release` does so by itself")
    deal.add_argument("--again", action="store_true", help="start a new term, with new cases")
    rerecord = add("rerecord", _rerecord, "record lab 2's replies for other countries, or from another model")
    rerecord.add_argument("--countries", nargs="+", metavar="COUNTRY", help='as the prompt names them: Peru "the UK"')
    rerecord.add_argument("--model", metavar="NAME", help="a chat model on Hugging Face, or a folder")
    rerecord.add_argument("--runs", type=int, metavar="N", help="replies to each condition")
    rerecord.add_argument("--out", type=Path, default=Path("recorded"), metavar="DIR", help="for the log and backups")
    release = add("release", _release, "make an assignment: the zip for students, and the private half for grading")
    release.add_argument("--out", type=Path, metavar="FILE.zip")
    release.add_argument("--site", type=Path, metavar="DIR", help="the students' half, to run in the browser")
    for command in (site, release):
        command.add_argument("--pyodide", type=Path, metavar="DIR", help="bundle this copy of the browser's Python")
    release.add_argument("--settings", type=Path, metavar="FILE", help="default: assignment.toml, if it is there")
    release.add_argument("--mend", action="store_true", help="give a release the kit's present hidden cases and code")
    course = add("course", _course, "write a release as a plain nbgrader course")
    course.add_argument("folder", type=Path, metavar="DIR")
    gradescope = add("gradescope", _gradescope, "write a release as a Gradescope autograder")
    gradescope.add_argument("--out", type=Path, required=True, metavar="FILE.zip")
    for command in (course, gradescope):
        command.add_argument("--release", type=Path, metavar="PATH", help="default: the newest in releases/")
    for command in (build, solve, site, prove, course, gradescope, release):
        command.add_argument("labs", nargs="*", metavar="LAB", help="a number or a name; all labs if left out")


def _add_class_commands(add: AddCommand) -> None:
    grade = add("grade", _grade, "autograde a folder or a zip of submissions")
    grade.add_argument("labs", nargs="*", metavar="LAB", help="a number or a name; all of the release's if left out")
    grade.add_argument("submissions", type=Path, metavar="SUBMISSIONS", help="a folder, or the zip from your LMS")
    grade.add_argument("--out", type=Path, required=True, metavar="DIR", help="use the same one to go on or to regrade")
    grade.add_argument(
        "--from", dest="lms", choices=[*lms.NAMES, "folder"], type=str.lower, help="default: what the files' names show"
    )
    grade.add_argument("--jobs", type=int, metavar="N", help="submissions at once (default: two for each core)")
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
    export.add_argument("--to", choices=lms.NAMES, type=str.lower, required=True)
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


def _build(args: argparse.Namespace) -> None:
    from biasgrade.authoring.build import build
    from biasgrade.authoring.quotes import misquotes
    from biasgrade.lab.master import find_labs

    labs = find_labs(args.labs)
    stale = [f"{path.parent.name}/{path.name}" for path in build(labs, args.check)]
    if stale and args.check:
        raise LabError(f"Out of date: {', '.join(stale)}. Run {typed('build')}.")
    print(f"Wrote {', '.join(stale)}." if stale else "Every notebook is up to date.")
    for lab in labs:
        for sentence in misquotes(lab):
            print(sentence)


def _solve(args: argparse.Namespace) -> None:
    from biasgrade.lab.master import find_labs
    from biasgrade.publishing.solve import solve

    for lab in find_labs(args.labs):
        solve(lab, args.out)


def _site(args: argparse.Namespace) -> None:
    from biasgrade.lab.master import find_labs
    from biasgrade.publishing.website import write_site

    print(f"Open {write_site(find_labs(args.labs), args.out, args.pyodide).resolve().as_uri()}")


def _new(args: argparse.Namespace) -> None:
    from biasgrade.authoring.new import new_lab

    master, visible, hidden = new_lab(args.name)
    print(f"The master:         {master}\nIts visible checks: {visible}\nIts hidden cases:   {hidden}")
    print(f"It works as it is. After each change, run {typed(f'build {args.name}')}, then `prove`.")


def _deal(args: argparse.Namespace) -> None:
    from biasgrade.publishing.secret import start_new_term, term_secret

    if args.again:
        start_new_term()
        print("A new term begins: the next release has new cases. Earlier releases still grade their own hand-ins.")
    else:
        term_secret()
        print("Your secret is in releases/, and each release draws its cases from it. For a new term, add --again.")


def _rerecord(args: argparse.Namespace) -> None:
    from biasgrade.authoring.rerecord import rerecord

    rerecord(args.out, args.countries, args.model, args.runs)


def _prove(args: argparse.Namespace) -> None:
    from biasgrade.authoring.prove import prove, summary
    from biasgrade.authoring.prove_sealed import prove_sealed
    from biasgrade.lab.master import find_labs

    labs, every, sealed = find_labs(args.labs), [], []
    for lab in labs:
        trials = list(prove(lab))
        every += trials
        print(lab.name, *summary(trials), sep="\n")
        for trial in trials:
            if trial.fault:
                print(f"  FAULT  {trial.exercise}: {trial.answer} {trial.fault}")
            elif trial.unwarned:
                print(f"  note   {trial.exercise}: {trial.answer} loses points, but passes the visible check")
        for outcome in prove_sealed(lab) if lab.findings else []:
            sealed.append(outcome)
            print(f"  {'' if outcome.holds else 'FAULT  '}{outcome.says}")
    if len(labs) > 1:
        print(
            f"All {len(labs)} labs, {sum(len(lab.exercises) for lab in labs)} graded exercises",
            *summary(every),
            sep="\n",
        )
    if any(trial.fault for trial in every) or not all(outcome.holds for outcome in sealed):
        raise LabError(
            "The marks are not yet proved; see each FAULT above. For a mutant that gets full marks, add a hidden case "
            "that it fails. If the mutant is still a right answer, say so beside the lab's known answers:\n"
            '    KNOWN.harmless("EXERCISE", "MUTANT", because="WHY")'
        )


def _release(args: argparse.Namespace) -> None:
    from biasgrade.commands.release import release

    print(*release(args.labs, args.out, args.settings, args.mend, args.site, args.pyodide), sep="\n")


def _course(args: argparse.Namespace) -> None:
    from biasgrade.commands.release import release_for
    from biasgrade.lab.course import write_course

    release, schemes = release_for(args.labs, args.release)
    write_course(args.folder, release, schemes)
    print(f"Wrote the course to {args.folder}. There, begin with `nbgrader generate_assignment {schemes[0].name}`.")


def _gradescope(args: argparse.Namespace) -> None:
    from biasgrade.commands.release import release_for
    from biasgrade.folder.files import require_zip_name
    from biasgrade.publishing.gradescope import write_autograder

    require_zip_name(args.out)
    release, schemes = release_for(args.labs, args.release)
    write_autograder(release, schemes, args.out)
    points = sum(sum(scheme.autograded.values()) for scheme in schemes)
    print(f"Wrote {args.out}. Give the autograder {points:g} points. It holds the cases' answers: keep it private.")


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


if __name__ == "__main__":
    sys.exit(main())

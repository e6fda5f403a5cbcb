"""The `biasgrade` command. Each subcommand imports what it needs, so that --help is quick."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from biasgrade.classroom.commands import add_commands
from biaslab.errors import LabError
from biaslab.terminal import run_command


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="biasgrade", description="Build, release and grade the labs of Bias Lab.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, run: Callable[[argparse.Namespace], None], summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(run=run)
        return command

    build = add("build", _build, "turn the masters into student notebooks and executed solutions")
    build.add_argument("--check", action="store_true", help="change nothing, and fail if a notebook is stale")
    solve = add("solve", _solve, "run the solutions and write them as HTML pages")
    solve.add_argument("--out", type=Path, default=Path("results"), metavar="DIR")
    prove = add("prove", _prove, "try known right and wrong answers on the checks and the hidden cases")
    course = add("course", _course, "write a plain nbgrader course")
    course.add_argument("folder", type=Path, metavar="DIR")
    release = add("release", _release, "write the zip file for students")
    release.add_argument("--out", type=Path, required=True, metavar="FILE.zip")
    for command in (build, solve, prove, course, release):
        command.add_argument("labs", nargs="*", metavar="LAB", help="a number or a name; all labs if left out")
    add_commands(add)
    return run_command(parser, argv)


def _build(args: argparse.Namespace) -> None:
    from biasgrade.build import build
    from biasgrade.master import find_labs

    stale = [f"{path.parent.name}/{path.name}" for path in build(find_labs(args.labs), args.check)]
    if stale and args.check:
        raise LabError(f"Out of date: {', '.join(stale)}. Run `biasgrade build`.")
    print(f"Wrote {', '.join(stale)}." if stale else "Every notebook is up to date.")


def _solve(args: argparse.Namespace) -> None:
    from biasgrade.master import find_labs
    from biasgrade.solve import solve

    for lab in find_labs(args.labs):
        solve(lab, args.out)


def _prove(args: argparse.Namespace) -> None:
    from biasgrade.master import find_labs
    from biasgrade.prove import prove

    faults = []
    for lab in find_labs(args.labs):
        trials = list(prove(lab))
        right, wrong = ([not t.fault for t in trials if t.right == kind] for kind in (True, False))
        print(
            f"{lab.name}: {sum(right)} of {len(right)} right answers accepted, {sum(wrong)} of {len(wrong)} wrong "
            "ones caught"
        )
        faults += [f"{lab.name}, {t.exercise}: {t.answer} {t.fault}" for t in trials if t.fault]
    if faults:
        raise LabError("\n".join(faults))


def _course(args: argparse.Namespace) -> None:
    from biasgrade.course import write_course
    from biasgrade.master import find_labs

    labs = find_labs(args.labs)
    write_course(args.folder, labs)
    print(
        f"Wrote the course to {args.folder}. In that folder, begin with `nbgrader generate_assignment {labs[0].name}`."
    )


def _release(args: argparse.Namespace) -> None:
    from biasgrade.master import find_labs
    from biasgrade.release import write_release

    write_release(find_labs(args.labs), args.out)
    print(f"Wrote {args.out} ({args.out.stat().st_size / 1e6:.0f} MB).")


if __name__ == "__main__":
    sys.exit(main())

"""The `biasgrade` command. Each subcommand imports what it needs, so that --help is quick."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from biasgrade.commands.arguments import add_commands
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
    site = add("site", _site, "build the executed solutions into a static web site")
    site.add_argument("--out", type=Path, default=Path("site"), metavar="DIR")
    prove = add("prove", _prove, "try right answers, wrong ones and slips on the checks and the hidden cases")
    new = add("new", _new, "start a further lab from a small, working one")
    new.add_argument("name", metavar="NAME", help="such as pay_gap; the lab gets the next free number")
    deal = add("deal", _deal, "give the labs a private deal of sealed cases, and build them")
    deal.add_argument("--again", action="store_true", help="replace a private deal, for a new class")
    edition = add("edition", _edition, "keep a lab's present edition gradable, and start its next")
    edition.add_argument("lab", metavar="LAB", help="a number or a name")
    rerecord = add("rerecord", _rerecord, "record lab 2's replies for other countries, or from another model")
    rerecord.add_argument("--countries", nargs="+", metavar="COUNTRY", help='as the prompt names them: Peru "the UK"')
    rerecord.add_argument("--model", metavar="NAME", help="a chat model on Hugging Face, or a folder")
    rerecord.add_argument("--runs", type=int, metavar="N", help="replies to each condition")
    rerecord.add_argument("--out", type=Path, default=Path("recorded"), metavar="DIR", help="for the log and backups")
    course = add("course", _course, "write a plain nbgrader course")
    course.add_argument("folder", type=Path, metavar="DIR")
    release = add("release", _release, "write the zip file for students")
    release.add_argument("--out", type=Path, required=True, metavar="FILE.zip")
    for command in (build, solve, site, prove, deal, course, release):
        command.add_argument("labs", nargs="*", metavar="LAB", help="a number or a name; all labs if left out")
    add_commands(add)
    return run_command(parser, argv)


def _build(args: argparse.Namespace) -> None:
    from biasgrade.authoring.build import build
    from biasgrade.authoring.quotes import misquotes
    from biasgrade.lab.master import find_labs

    labs = find_labs(args.labs)
    stale = [f"{path.parent.name}/{path.name}" for path in build(labs, args.check)]
    if stale and args.check:
        raise LabError(f"Out of date: {', '.join(stale)}. Run `biasgrade build`.")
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

    print(f"Open {write_site(find_labs(args.labs), args.out).resolve().as_uri()}")


def _new(args: argparse.Namespace) -> None:
    from biasgrade.authoring.new import new_lab

    master, visible, hidden = new_lab(args.name)
    print(f"The master:         {master}\nIts visible checks: {visible}\nIts hidden cases:   {hidden}")
    print(f"It works as it is. After each change, run `biasgrade build {args.name}` and `biasgrade prove {args.name}`.")


def _deal(args: argparse.Namespace) -> None:
    from biasgrade.authoring.build import build
    from biasgrade.authoring.deal import choose_private_seeds
    from biasgrade.lab.master import find_labs

    labs = [lab for lab in find_labs(args.labs) if lab.findings]
    if not labs:
        raise LabError("None of these labs has sealed cases. Leave the labs out, to deal for all that do.")
    choose_private_seeds(labs, args.again)
    build(labs)
    print(f"{', '.join(lab.name for lab in labs)}: the deal is now private. Commit it, and then make the release.")


def _edition(args: argparse.Namespace) -> None:
    from biasgrade.authoring.edition import next_edition
    from biasgrade.lab.master import find_lab

    lab = find_lab(args.lab)
    print("Kept:", *next_edition(lab), sep="\n  ")
    print(f"The master is now edition {lab.edition + 1}. Change it freely, then run `biasgrade build {args.lab}`.")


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
            "The marks are not yet proved; see each FAULT above. For a slip that gets full marks, add a hidden case "
            "that it fails. If the slip is still a right answer, say so beside the lab's known answers:\n"
            '    KNOWN.harmless("EXERCISE", "SLIP", because="WHY")'
        )


def _course(args: argparse.Namespace) -> None:
    from biasgrade.lab.course import write_course
    from biasgrade.lab.master import find_labs

    labs = find_labs(args.labs)
    write_course(args.folder, labs)
    print(
        f"Wrote the course to {args.folder}. In that folder, begin with `nbgrader generate_assignment {labs[0].name}`."
    )


def _release(args: argparse.Namespace) -> None:
    from biasgrade.authoring.deal import is_published
    from biasgrade.lab.master import find_labs
    from biasgrade.publishing.release import write_release

    labs = find_labs(args.labs)
    write_release(labs, args.out)
    if public := [lab.name for lab in labs if lab.findings and is_published(lab)]:
        print(
            f"{', '.join(public)}: these sealed cases are the published deal, whose truth anyone can download. "
            "For marks that count, run `biasgrade deal`, and make the release again."
        )
    print(f"Wrote {args.out} ({args.out.stat().st_size / 1e6:.0f} MB).")


if __name__ == "__main__":
    sys.exit(main())

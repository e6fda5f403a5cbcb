"""Does every key of `quiz` agree with running that student's code? For 30 differing hand-ins of each lab.

python benchmarks/quiz.py [LAB ...] [--students N] [--out DIR]

The hand-ins are simulated, from each lab's solution, its known right and wrong answers, and its mutants. Some are blank
or broken. The check uses none of the quiz's code: it reads the printed pages and the key, and runs the cells that were
handed in, here. Inputs are read back from the paper, so it also shows that a page holds all that its answer needs.
"""

import argparse
import ast
import inspect
import json
import re
import tempfile
import textwrap
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import pandas as pd
from bs4 import BeautifulSoup, Tag

from biasgrade.commands.grade import grade
from biasgrade.commands.quiz import write_quiz
from biasgrade.commands.simulated import own_work
from biasgrade.lab.hidden import hidden_cases, known_answers
from biasgrade.lab.master import Lab, find_labs
from biasgrade.lab.mutants import mutants
from biaslab.checks import exercises
from biaslab.checks.attempt import answer_of
from biaslab.notebook.sealed import open_cases, own_table

Cells = dict[str, str]  # the code of each exercise


def known_cells(lab: Lab, name: str) -> list[str]:
    """The lab's known answers as a student's cells, where they run without the rest of their module."""
    known, exercise, found = known_answers(lab.name), exercises(lab.name)[name], []
    answers = known.rights + [(about, function) for about, function, _ in known.wrongs]
    for function in [function for about, function in answers if about == name and exercise.cases]:
        with suppress(Exception):
            cell = re.sub(r"(?s)^.*?def \w+", f"def {name}", textwrap.dedent(inspect.getsource(function)), count=1)
            cell = re.sub(r": Any\b| -> Any\b", "", cell)
            answer_of(function_of(lab, {name: cell}, name), exercise, exercise.cases[0].args)
            found.append(cell)
    return list(dict.fromkeys(found))


def hand_ins(lab: Lab, solved: Cells, students: int) -> list[Cells]:
    """The first is blank, the second cannot be parsed, and the third is the solution."""
    rng, ways = Random(lab.name), {}
    for name, solution in solved.items():
        slips = [ast.unparse(one.tree) for one in mutants(solution, set(range(200)))]
        ways[name] = [*known_cells(lab, name), solution, *rng.sample(slips, min(len(slips), students))]
    blank = {name: f"def {name}(*args):\n    raise NotImplementedError" for name in solved}
    special = [
        blank,
        {name: code.replace("):", ")").replace("def ", "def  (") for name, code in solved.items()},
        solved,
    ]
    others = [{name: own[at % len(own)] for name, own in ways.items()} for at in range(students)]
    return [*special, *others][:students]


def literal(text: str) -> Any:
    return eval(text, {"np": np, "nan": np.nan, "inf": np.inf})


def read_value(tag: Tag) -> Any:
    """An input or an answer, as it is printed. `3/7 ≈ 0.429` must be true to itself."""

    def read(text: str) -> Any:
        for fraction, decimals in re.findall(r"(-?\d+/\d+) ≈ (-?[\d.]+)", text):
            assert abs(literal(fraction) - float(decimals)) < 0.00051, text
        return literal(re.sub(r" ≈ -?[\d.]+", "", text))

    if tag.name == "code":
        return read(tag.text)
    headings, *rows = ([cell.text for cell in row.select("td")] for row in tag.select("tr"))
    labels = [int(row[0]) if row[0].isdigit() else row[0] for row in rows]
    table = pd.DataFrame([list(map(read, row[1:])) for row in rows], labels, headings[1:])
    return table.get("(a Series)", table)


def agrees(printed: Any, got: Any) -> bool:
    if isinstance(got, pd.DataFrame):
        return agrees(printed.to_dict("list"), got.rename(columns=str).to_dict("list"))
    if isinstance(got, dict | pd.Series):
        return list(printed) == list(got.keys()) and all(agrees(printed[key], got[key]) for key in printed)
    if isinstance(got, list | tuple | np.ndarray):
        return len(printed) == len(got) and all(map(agrees, printed, got))
    if isinstance(got, float | np.floating):
        return bool(np.isclose(printed, got, rtol=0, atol=0.000051, equal_nan=True))
    return bool(printed == got)


def function_of(lab: Lab, cells: Cells, name: str) -> Any:
    variables: dict[str, Any] = {}
    exec(lab.setup, variables)
    for cell in cells.values():
        with suppress(Exception):  # as in a notebook, the next cell still runs
            exec(cell, variables)
    return variables[name]


def with_change(cells: Cells, name: str, page: Tag) -> Cells:
    """The student's own cell, with the line that the page names changed as the page says."""
    number, new = int(page.select(".changed th")[0].text), page.select(".changed td")[0].text
    shown = [cell.text for cell in page.select(".code td")]
    owner = name if shown[number - 1] in cells[name].split("\n") else None
    owner = owner or next(other for other in cells if shown[number - 1] in cells[other].split("\n"))
    lines = cells[owner].split("\n")
    places = [at for at, line in enumerate(lines) if line == shown[number - 1]]
    lines[places[shown[: number - 1].count(shown[number - 1])]] = new
    return cells | {owner: "\n".join(lines)}


def claim_holds(words: str, low: float, high: float) -> bool:
    size = float(re.findall(r"-?\d+(?:\.\d+)?", words)[0])
    if "rule out" in words:
        return not low <= size <= high
    return size < low if "above" in words else size > high


def check(lab: Lab, student: str, cells: Cells, solved: Cells, page: Tag, row: Tag) -> dict[str, bool]:
    """What is true of this page. `agrees` is the whole key."""
    name, is_own = page.select("h2 code")[0].text.partition("(")[0], bool(page.select(".changed"))
    _, first, second, third = row.find_all("td", recursive=False)

    def inputs(at: int) -> list[Any]:
        return [read_value(one) for one in page.select(".inputs")[at].select(".value")]

    got = [function_of(lab, cells if is_own else solved, name)(*inputs(0))]
    if is_own:
        got.append(function_of(lab, with_change(cells, name, page), name)(*inputs(0)))
    else:
        got.append(function_of(lab, solved, name)(*inputs(1)))
    right = [
        agrees(read_value(cell.select(".value")[0]), value) for cell, value in zip([first, second], got, strict=True)
    ]
    written = "\n".join(cells.values() if is_own else solved.values()).split("\n")
    right += [line.text in written for line in page.select(".code td")]

    ends = [one.text for one in page.select(".finding b")]
    low, high = map(float, ends)
    if case := re.search(r"your sealed case|open case (\d+)", page.select(".finding")[0].text):
        audit = function_of(lab, cells, "audit")
        low, high = audit(open_cases()[int(case[1])].args["table"].copy() if case[1] else own_table(student))["size"]
        last_digit = 10 ** -len(ends[0].partition(".")[2])
        right += [abs(float(end) - exact) <= 0.51 * last_digit for end, exact in zip(ends, (low, high), strict=True)]
    for claim, key in zip(page.select(".claims td:first-child")[:3], third.select("b"), strict=False):
        right.append(claim_holds(claim.text, low, high) == (key.text == "yes"))
    is_hidden = any(repr(list(case.args.values())) == repr(inputs(0)) for case in hidden_cases(lab.name, name))
    facts = {"agree": all(right), "on own code": is_own, "on own interval": bool(case), "on a hidden case": is_hidden}
    return facts | {name: True}


def notebook_of(lab: Lab, student: str, cells: Cells) -> bytes:
    notebook = own_work(lab, student)
    for cell in notebook.cells:
        if cell.id.endswith("-code"):
            cell.source = cells.get(cell.id.removesuffix("-code"), cell.source)
    return json.dumps(notebook).encode("ascii")


def try_lab(lab: Lab, students: int, root: Path) -> bool:
    solved = {cell.id: cell.source for cell in own_work(lab, "s").cells}
    solved = {name: solved[f"{name}-code"] for name in lab.exercises}
    work = {f"student{at:02}": cells for at, cells in enumerate(hand_ins(lab, solved, students))}
    # Scoring an audit on its 120 tables would take most of the time, and a quiz makes no use of that score.
    # So the class is graded with its audits blank, and they are put back afterwards.
    (root / "in").mkdir(parents=True, exist_ok=True)
    for student, cells in work.items():
        (root / "in" / f"{student}.ipynb").write_bytes(notebook_of(lab, student, cells | {"audit": ""}))
    folder = grade([lab.name], root / "in", root / "graded", simulated=True, jobs=1)
    for record in folder.records(folder.schemes[0]):
        submitted = folder.notebook("submitted", folder.schemes[0], record)
        submitted.write_bytes(notebook_of(lab, record.student, work[record.student]))
    write_quiz(folder)
    pages, key = (
        BeautifulSoup((root / f"graded/quiz/{name}.html").read_bytes(), "html.parser") for name in ("pages", "key")
    )
    counts = Counter[str]()
    for student, page, row in zip(work, pages.select(".sheet"), key.select(".key > tbody > tr"), strict=True):
        assert student == page.select("h1")[0].text == row.select("b")[0].text
        facts = check(lab, student, work[student], solved, page, row)
        counts.update({fact: int(holds) for fact, holds in facts.items()})
        if not facts["agree"]:
            print(f"  The key of {student} is WRONG.")
    counts["differing hand-ins"] = len(set(map(repr, work.values())))
    counts["differing inputs"] = len({page.select(".inputs")[0].text for page in pages.select(".sheet")})
    print(f"{lab.name}, {students} pages:", ", ".join(f"{count} {fact}" for fact, count in counts.items()), flush=True)
    return counts["agree"] == students and not counts["on a hidden case"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labs", nargs="*", metavar="LAB")
    parser.add_argument("--students", type=int, default=30, metavar="N")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the classes here")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        held = [try_lab(lab, args.students, (args.out or Path(scratch)) / lab.name) for lab in find_labs(args.labs)]
    raise SystemExit(not all(held))


if __name__ == "__main__":
    main()

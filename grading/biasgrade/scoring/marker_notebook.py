"""The notebook that a marker sees: the student's own cells, made safe, with the scores and rubrics among them."""

from collections.abc import Collection, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_notebook

from biasgrade.folder.record import ExerciseMark, explanation
from biasgrade.lab.master import Question
from biasgrade.lab.notebooks import graded
from biasgrade.lab.scheme import Scheme
from biasgrade.running.statements import definition_of
from biasgrade.scoring.cells import code_cell, printed, returned, text_cell
from biasgrade.scoring.pictures import Pictures, in_text_cells, lift
from biasgrade.scoring.sanitise import safe_markdown, safe_outputs
from biaslab.checks.finding import VARIABLE
from biaslab.notebook.answers import Answer

# formgrader's own page shows no sign that a fold can be opened, and runs a table's columns together.
STYLE = """<style>
summary { display: list-item !important; cursor: pointer; color: #337ab7; margin-bottom: .6em; }
#notebook td, #notebook th { padding: .15em .7em; }
#notebook table { margin-bottom: .8em; }
#notebook img { max-width: 100%; height: auto; }
input.score { scroll-margin-top: 55vh; }
.rubric label { display: flex; gap: .6em; align-items: baseline; font-weight: normal; }
.rubric input { width: 4.5em; flex: none; }
</style>"""
SCRIPT = f"<script>{Path(__file__).with_name('rubric_lines.js').read_text(encoding='utf-8')}</script>"
CLASS_FLAGS = "class-flags"  # the id of their cell


def marker_notebook(
    notebook: NotebookNode,
    scheme: Scheme,
    marks: Mapping[str, ExerciseMark],
    answers: Mapping[str, Answer],
    blank: Collection[str],
    figures: Mapping[str, str],
    told: Sequence[str],
) -> NotebookNode:
    """nbgrader's SaveAutoGrades can read the scores from it."""
    # An answer's text is shown once, under its rubric. A code cell always stays, since it may have run.
    gathered = {at for answer in answers.values() for at in answer.cells if notebook.cells[at].cell_type != "code"}
    shown = [[] if at in gathered else [_safe_cell(cell)] for at, cell in enumerate(notebook.cells)]
    unplaced: list[NotebookNode] = []
    for name, question in scheme.questions.items():
        answer = answers[name]
        pictures = in_text_cells(notebook.cells[at] for at in answer.cells)
        place = shown[answer.cells[0]] if answer.cells else unplaced
        place.append(_guide(name, question, figures.get(name, "")))
        place.append(_answer_cell(name, question, answer.text, pictures, name in blank))
    code = {at: cell.source for at, cell in enumerate(notebook.cells) if cell.cell_type == "code"}
    for name, points in scheme.autograded.items():
        word = VARIABLE if name in scheme.findings else name
        defining = [at for at, source in code.items() if word in source and definition_of(word).search(source)]
        place = shown[defining[-1]] if defining else unplaced
        # The student's own cell takes the marker's comment, unless it holds another exercise too.
        if defining and "nbgrader" not in place[0].metadata:
            graded(place[0], f"{name}-code", solution=True)
        else:
            pointer = code_cell(f"# {name}: {'see above' if defining else 'no definition was found'}")
            place.append(graded(pointer, f"{name}-code", solution=True))
        place.append(graded(_score_cell(name, marks[name]), name, locked=True, points=points))

    marked = new_notebook(metadata={"language_info": {"name": "python", "pygments_lexer": "ipython3"}})
    marked.cells = [_contents(scheme)]
    if told:
        marked.cells.append(_notice("For the marker", told))
    marked.cells += [cell for cells in (*shown, unplaced) for cell in cells]
    for number, cell in enumerate(marked.cells):
        cell.id = f"cell-{number}"
    return marked


def with_class_flags(cells: list[dict[str, Any]], told: Sequence[str]) -> list[dict[str, Any]]:
    notice = [{**_notice("From the class's report", told), "id": CLASS_FLAGS}] if told else []
    return notice + [cell for cell in cells if cell.get("id") != CLASS_FLAGS]


def _notice(title: str, lines: Sequence[str]) -> NotebookNode:
    items = "".join(f"<li>{escape(' '.join(line.split()))}</li>" for line in lines)
    return text_cell(f'<div class="alert alert-warning tex2jax_ignore"><b>{title}</b><ul>{items}</ul></div>')


def _contents(scheme: Scheme) -> NotebookNode:
    """A notebook is some thirty screens long. formgrader gives each mark's field the name of its question."""
    links = [f'<a href="#{name}">{escape(question.heading)}</a>' for name, question in scheme.questions.items()]
    items = "".join(f"<li>{link}</li>" for link in links)
    return text_cell(f"{STYLE}\n\n{SCRIPT}\n\n<p><b>Go to a written answer</b></p><ul>{items}</ul>")


def _guide(name: str, question: Question, figures: str) -> NotebookNode:
    fields = "".join(
        f'<label><input type="number" min="0" max="{line.points:g}" step="any"><b>/&nbsp;{line.points:g}</b>'
        f"{safe_markdown(line.text)}</label>"
        for line in question.lines
    )
    rubric = f'<div class="rubric" data-question="{name}">{fields}</div>\n\n{question.rubric_remarks}'
    guide = f"{question.text}\n\n**Rubric**\n\n{rubric}\n\n"
    if figures:
        guide += f"**The right figures for this student's slice**\n\n{figures}\n\n"
    guide += f"<details><summary>Show the model answer</summary>\n\n{question.answer}\n\n</details>"
    return text_cell(guide)


def _answer_cell(name: str, question: Question, text: str, pictures: Pictures, is_blank: bool) -> NotebookNode:
    shown = safe_markdown(text, pictures) if text else "*No answer was found under this question.*"
    cell = graded(text_cell(shown), name, solution=True, points=question.points)
    if is_blank:
        from nbgrader.utils import compute_checksum  # a second to import, which a run with no change is spared

        cell.metadata.nbgrader.checksum = compute_checksum(cell)  # how nbgrader knows "no response"
    return cell


def _score_cell(name: str, mark: ExerciseMark) -> NotebookNode:
    if mark["score"] is None:
        # nbgrader would read some score from any code cell.
        return text_cell(safe_markdown(f"{mark['advice']}\n\n{mark.get('for_marker', '')}"))
    cell = code_cell(f"# What the grader made of {name}")
    if why := explanation(mark):
        cell.outputs.append(printed(why))
    cell.outputs.append(returned(repr(mark["score"])))
    return cell


def _safe_cell(cell: NotebookNode) -> NotebookNode:
    if cell.cell_type == "code":
        return code_cell(cell.source, safe_outputs(cell.outputs), cell.execution_count)
    return text_cell(safe_markdown(*lift(cell.source, cell.get("attachments"))))

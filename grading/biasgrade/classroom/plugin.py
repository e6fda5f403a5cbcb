"""The nbgrader preprocessor that stands in for its own clean-up and execution.

It turns a submission into the notebook that the marker sees. nbgrader's SaveAutoGrades then reads the scores from that.
"""

from dataclasses import asdict
from html import escape
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from nbgrader.preprocessors import NbGraderPreprocessor
from nbgrader.utils import compute_checksum
from traitlets import Float, List, Unicode

from biasgrade.classroom import limits
from biasgrade.classroom.answers import Writing, find_answers, likeness
from biasgrade.classroom.autograde import Result, autograde, explanation
from biasgrade.classroom.recognise import definition_of, normalise
from biasgrade.classroom.replies import describe_replies, is_complete
from biasgrade.classroom.sanitise import safe_markdown, safe_outputs
from biasgrade.master import Lab, find_lab
from biasgrade.notebooks import graded

NEAR_COPY = 0.5
# formgrader's own page shows no sign that a fold can be opened, and runs a table's columns together.
STYLE = """<style>
summary { display: list-item !important; cursor: pointer; color: #337ab7; margin-bottom: .6em; }
#notebook td, #notebook th { padding: .15em .7em; }
#notebook table { margin-bottom: .8em; }
#notebook img { max-width: 100%; height: auto; }
input.score { scroll-margin-top: 55vh; }
</style>"""


class GradeAnswers(NbGraderPreprocessor):
    time_limit = Float(limits.STEP_SECONDS, help="Seconds for one statement, or one exercise's tests").tag(config=True)
    private = List(Unicode(), help="Folders that students' code must not see").tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        lab, notebook = find_lab(resources["nbgrader"]["assignment"]), normalise(nb)
        result = autograde(notebook, lab, self.time_limit, [Path(path) for path in self.private])
        writing = find_answers(notebook, lab)
        replies = describe_replies(notebook) if lab.collects_replies else {}
        flags = _flags(notebook, lab, writing, replies)
        has_report = bool(resources["nbgrader"].get("has_report"))

        told = [f"{key}: {value}" for key, value in replies.items() if value] + result.notes + flags
        told += ["also sent a report: see report.html"] * has_report
        marked = new_notebook(metadata={"language_info": {"name": "python", "pygments_lexer": "ipython3"}})
        marked.cells = [_contents(lab), notice(told)] if told else [_contents(lab)]
        # A blank is an automatic 0 only where nothing else in the hand-in could be the answer.
        sure = not (writing.stray or replies.get("model") or has_report)
        marked.cells += _marker_cells(notebook, lab, result, writing, sure)
        for number, cell in enumerate(marked.cells):
            cell.id = f"cell-{number}"
        answers = {name: answer.text for name, answer in writing.answers.items()}
        resources["biasgrade"] = asdict(result) | {"answers": answers, "replies": replies, "flags": flags}
        return marked, resources


def notice(lines: list[str]) -> NotebookNode:
    items = "".join(f"<li>{escape(' '.join(line.split()))}</li>" for line in lines)
    return new_markdown_cell(
        f'<div class="alert alert-warning tex2jax_ignore"><b>For the marker</b><ul>{items}</ul></div>'
    )


def _contents(lab: Lab) -> NotebookNode:
    """A notebook is some thirty screens long. formgrader gives each mark's field the name of its question."""
    links = [f'<a href="#{name}">{escape(question.heading)}</a>' for name, question in lab.questions.items()]
    return new_markdown_cell(
        f"{STYLE}\n\n<p><b>Go to a written answer</b></p><ul>{''.join(f'<li>{link}</li>' for link in links)}</ul>"
    )


def _flags(notebook: NotebookNode, lab: Lab, writing: Writing, replies: dict[str, str]) -> list[str]:
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    flags = [] if any(cell.execution_count or cell.outputs for cell in code) else ["never run"]
    if any("SAVED RESULT" in output.get("text", "") for cell in code for output in cell.outputs):
        flags.append("used the saved results")
    if replies and not is_complete(replies):
        flags.append(f"replies: {replies['replies']}")
    answers, questions = writing.answers, lab.questions
    about = {
        "question not found": [name for name in answers if not answers[name].cells],
        "blank, but there is text elsewhere": [name for name in answers if writing.stray and not answers[name].text],
        "close to the model answer": [
            n for n in answers if likeness(answers[n].text, questions[n].answer) >= NEAR_COPY
        ],
    }
    return flags + [f"{flag}: {', '.join(names)}" for flag, names in about.items() if names]


def _marker_cells(notebook: NotebookNode, lab: Lab, result: Result, writing: Writing, sure: bool) -> list[NotebookNode]:
    """The student's cells as they saw them, each with the score or the rubric that belongs to it."""
    end = len(notebook.cells)
    shown = [[_safe_cell(cell)] for cell in notebook.cells] + [[]]

    for name, question in lab.questions.items():
        found = writing.answers[name]
        attachments: dict[str, Any] = {}
        for index in found.cells:
            shown[index] = []
            attachments |= notebook.cells[index].get("attachments", {})
        guide = f"{question.text}\n\n**Rubric**\n\n{question.rubric}\n\n"
        guide += f"<details><summary>Show the model answer</summary>\n\n{question.answer}\n\n</details>"
        text = safe_markdown(found.text, attachments) if found.text else "*No answer was found under this question.*"
        answer = graded(new_markdown_cell(text), name, solution=True, points=question.points)
        if found.cells and not found.text and sure:
            answer.metadata.nbgrader.checksum = compute_checksum(answer)  # how nbgrader knows "no response"
        shown[found.cells[0] if found.cells else end] += [new_markdown_cell(guide), answer]

    for name, points in lab.exercises.items():
        places = [
            i for i, c in enumerate(notebook.cells) if c.cell_type == "code" and definition_of(name).search(c.source)
        ]
        place, mark = places[-1] if places else end, result.exercises[name]
        # The student's own cell takes the marker's comment, unless it holds another exercise too.
        if not (places and shown[place] and "nbgrader" not in shown[place][0].metadata):
            shown[place].append(new_code_cell(f"# {name}: {'see above' if places else 'no definition was found'}"))
            graded(shown[place][-1], f"{name}-code", solution=True)
        else:
            graded(shown[place][0], f"{name}-code", solution=True)
        why = explanation(mark)
        outputs = [new_output("stream", text=why), new_output("execute_result", {"text/plain": repr(mark["score"])})]
        tests = new_code_cell(f"# The hidden tests of {name}", outputs=outputs[not why :])
        shown[place].append(graded(tests, name, locked=True, points=points))
    return [cell for cells in shown for cell in cells]


def _safe_cell(cell: NotebookNode) -> NotebookNode:
    if cell.cell_type == "code":
        return new_code_cell(cell.source, execution_count=cell.execution_count, outputs=safe_outputs(cell.outputs))
    return new_markdown_cell(safe_markdown(cell.source, cell.get("attachments")))

"""Simulated hand-ins, made from a lab's worked solution."""

import re

import nbformat
from nbformat import NotebookNode

from biasgrade.lab.master import Lab
from biasgrade.lab.sealed import dealer_of, sound_finding
from biaslab.notebook.sealed import SEEN_TYPE, Deal, case_number, deal_file

ANSWER = "A simulated answer, which stands in for a student's own words."


def copied_solution(lab: Lab, student: str) -> NotebookNode:
    """The solution under another id, and with nothing else changed."""
    notebook = nbformat.read(lab.path.with_suffix(".ipynb"), as_version=4)
    notebook.cells = [cell for cell in notebook.cells if not cell.source.startswith("<details><summary>Rubric")]
    for cell in notebook.cells:
        cell.source = re.sub(r'(?m)^STUDENT = ".*"$', lambda _: f"STUDENT = {student!r}", cell.source)
    return notebook


def own_work(lab: Lab, student: str) -> NotebookNode:
    """Right code, a sound audit of this student's sealed case, and answers that stand in for theirs."""
    notebook = copied_solution(lab, student)
    remarks = {cell.source for cell in lab.cells if cell.cell_type != "code" and "solution_only" in cell.metadata}
    notebook.cells = [cell for cell in notebook.cells if cell.source not in remarks]
    for cell in notebook.cells:
        if cell.id in lab.questions:
            cell.source = ANSWER
    if lab.findings:
        deal = Deal(deal_file(lab.name))
        number = case_number(student, lab.name, deal.size)
        audit, table = next(iter(dealer_of(lab.name).SOUND.values())), deal.case(number)
        finding = sound_finding(lab.name, audit, table) if lab.has_audit else audit(table)
        for cell in notebook.cells:
            if cell.id == f"{lab.form.name}-code":
                cell.source = f"FINDING = {finding!r}"
            for output in cell.get("outputs", []):
                if SEEN_TYPE in output.get("data", {}):
                    output.data[SEEN_TYPE]["case"] = number
                    output.data["text/plain"] = f"Sealed case {number}, as a simulated student saw it."
    return notebook

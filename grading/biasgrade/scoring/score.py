"""The automatic part of a mark: the exercises, and the finding on the sealed case."""

from nbformat import NotebookNode

from biasgrade.lab.scheme import Scheme
from biasgrade.running.autograde import NO_FINDINGS, Result, autograde
from biasgrade.running.process import Conditions
from biasgrade.scoring.finding import mark_finding
from biaslab.checks.cases import AUDIT, audit_form


def score(notebook: NotebookNode, scheme: Scheme, conditions: Conditions) -> tuple[Result, dict[str, str]]:
    """The scores, and the finding as text."""
    result, written = autograde(notebook, scheme, conditions), {}
    for name in scheme.findings:
        assert scheme.key
        lacks_audit = audit_form(scheme.name, AUDIT) and NO_FINDINGS in result.exercises[AUDIT]["failed"]
        marked = mark_finding(notebook, scheme, name, scheme.key, counts=not lacks_audit)
        result.exercises[name] = marked.mark
        result.flags += marked.flags
        written[name] = marked.written
    return result, written

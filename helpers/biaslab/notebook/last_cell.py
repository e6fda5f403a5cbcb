"""The last cell: all that is still missing."""

from pathlib import Path

from biaslab.checks.cases import AUDIT
from biaslab.checks.finding import VARIABLE, AuditForm
from biaslab.kernel import IN_BROWSER, autograding, namespace
from biaslab.notebook.assignment import current_exercises, current_form
from biaslab.notebook.auditing import differs_on_own_case
from biaslab.notebook.checking import full_verdict, verdict
from biaslab.notebook.own import NO_ID, plain_id
from biaslab.notebook.results import RUNS, is_first_pass, split_marker
from biaslab.notebook.written import blank_answers, markers_in, own_file


def check_all(*more: str) -> None:
    """Say what is still missing. `more` has a sentence for each further thing that the lab knows to be.

    >>> from biaslab.notebook import begin
    >>> begin("03_fairness_criteria")
    >>> check_all()  # doctest: +ELLIPSIS
      confusion_counts    not started
    ...
    """
    if autograding():
        return
    known = current_exercises()
    states = {name: full_verdict(name).state for name in known}
    for name, state in states.items():
        remark = " (optional)" if known[name].optional else ""
        print(f"  {name.ljust(max(map(len, known)))}  {state}{remark}")
    left = [name for name, state in states.items() if state != "passed" and not known[name].optional]
    print(f"\nStill to do: {', '.join(left)}." if left else "\nEvery graded exercise passes its check.")

    file = own_file()
    blank = [f"No written answer: {heading}" for heading in blank_answers(file)] if file else []
    missing = [*_own_case_lacks(), *blank, *_outputs_lack(), *([] if left else _cells_not_run(file)), *more]
    if missing:
        print("\nAlso missing:" if left else "\nStill missing:")
    for sentence in missing:
        print("  - " + sentence.replace("\n", "\n    "))
    if file is None:
        print("\nThe saved notebook was not found, so see for yourself that each written question has its answer.")
    elif blank:
        print(
            f"\nWritten answers are read from {file.name} as last saved. After writing, save and run this cell again."
        )
    elif not (left or missing):
        step = "press Download my notebook" if IN_BROWSER else f"save {file.name}"
        print(f"Every question has an answer. Nothing is missing: {step}, and hand it in.")


def _own_case_lacks() -> list[str]:
    form, lacking = current_form(), []
    if (form or "STUDENT" in namespace()) and not plain_id(namespace().get("STUDENT")):
        lacking.append(f"No student id. {NO_ID}")
    if form and (result := verdict(form.name)).state != "passed":
        lacking.append(f"No finding for {form.name}. {result.advice}")
    if lacking or not isinstance(form, AuditForm):
        return lacking
    if verdict(AUDIT).state != "passed":
        lacking.append(f"Your finding counts only beside an `{AUDIT}` that runs.")
    elif differs_on_own_case(form, namespace()[AUDIT], namespace()["STUDENT"], namespace()[VARIABLE]):
        lacking.append(
            f"{VARIABLE} is not what your audit finds on the case that STUDENT draws now.\n"
            "If you have changed STUDENT, it was for another case. Run your case's cell again, and compare."
        )
    return lacking


def _outputs_lack() -> list[str]:
    runs, lacking = [run for run in RUNS.values() if run.marker is not None], []
    if changed := sorted({run.outdated_by for run in runs if run.outdated_by}):
        names = ", ".join(f"`{name}`" for name in changed)
        cure = "Restart the kernel, and run every cell. If that does not help, two cells set it: rename your own."
        if is_first_pass():
            cure = "Two cells set it. Keep only the first, with the value that you want."
        lacking.append(f"Some outputs are from before a change to {names}. {cure}")
    if any(run.saved and not run.outdated_by for run in runs):
        lacking.append("Some outputs are the worked solution's saved results, and not your own.")
    return lacking


def _cells_not_run(file: Path | None) -> list[str]:
    """Those that need a live model or an optional exercise do not count."""
    runs = [run for run in RUNS.values() if run.marker is not None]
    ran = {run.marker for run in runs if run.state in ("ran", "restored")}
    optional = {"model", *(name for name, exercise in current_exercises().items() if exercise.optional)}
    waiting = []
    for marker in markers_in(file) if file else [str(run.marker) for run in runs]:
        needs, offered = split_marker(marker)
        if optional.intersection(needs):
            optional.update(offered)
        elif marker not in ran:
            waiting.append(marker)
    heading = "These cells have no result yet. In the Run menu, choose Run All Cells."
    if set(waiting) <= {run.marker for run in runs} and is_first_pass():
        heading = "These cells ran, but have no result yet. The output of each says why."
    lines = [f"%%needs {marker}" for marker in dict.fromkeys(waiting)]
    return ["\n".join([heading, *lines])] if waiting else []

"""Put the sheets' marks into the folder. An older sheet never undoes a newer mark."""

from biasgrade.folder import gradebook
from biasgrade.folder.files import digest
from biasgrade.folder.flags import counted, number
from biasgrade.folder.record import WHOLE_LAB
from biasgrade.folder.workspace import Workspace
from biasgrade.marking.filled_sheets import Entry
from biaslab.errors import LabError, typed


def take_marks(workspace: Workspace, entries: list[Entry], replace: bool) -> list[str]:
    """With `replace`, the sheets win over newer marks too. Return what to tell the user."""
    told, held_back, taken = [], [], []
    with workspace.gradebook() as book:
        grades = {scheme.name: gradebook.grades(book, scheme) for scheme in workspace.schemes}
        comments = {scheme.name: gradebook.comments(book, scheme) for scheme in workspace.schemes}
        for entry in entries:
            record, name, lab = entry.record, entry.question, entry.lab.scheme.name
            if name == WHOLE_LAB:
                mark, words = record.hand_mark, record.hand_comment
            elif record.course_id in grades[lab]:
                grade, comment = grades[lab][record.course_id][name], comments[lab][record.course_id][name]
                mark, words = grade.manual_score, comment.manual_comment or ""
            else:
                raise LabError(f"No mark was merged: the gradebook lacks {record.student}. Run {typed('grade')} again.")

            label = f"{record.student}, {entry.lab.prefix}{name}"
            if entry.given and mark not in (None, entry.given["mark"]):
                if not (replace or _is_newer(entry, mark)):
                    held_back.append(
                        f"  {label}: {number(mark)} stays; {entry.where} has {number(entry.given['mark'])}"
                    )
                    continue
                told.append(f"{label}: {number(mark)} is now {number(entry.given['mark'])}.")
            words = _comment(entry, words, replace)
            if name == WHOLE_LAB:
                record.hand_mark = entry.given["mark"] if entry.given else mark
                record.hand_comment = words
            else:
                if entry.given:
                    gradebook.set_mark(book, grade, entry.given["mark"])
                if entry.comments:
                    gradebook.set_comment(book, comment, words or None)
            _remember(entry)
            taken.append(entry)
        book.db.commit()
    for entry in {(entry.lab.prefix, entry.record.id): entry for entry in taken}.values():
        entry.lab.save(entry.record)
    if held_back:
        told += ["These have a newer mark than the sheet's. To take the sheet's, merge it with --replace:", *held_back]
    return [*told, f"Merged {counted(sum(entry.given is not None for entry in taken), 'mark')}."]


def _is_newer(entry: Entry, standing_mark: float) -> bool:
    """Either the sheet showed the mark that stands, or that mark is from no later sheet, which is now corrected."""
    assert entry.given
    if _mark_digest(entry) in entry.record.merged:
        return False
    last = entry.record.sheet_marks.get(entry.question)
    if last and last["mark"] == standing_mark:
        return last["made"] <= entry.given["made"]
    if entry.question == WHOLE_LAB:  # only a sheet gives such a mark, so this one is from a sheet of format 1
        return True
    return entry.seen == number(standing_mark)


def _comment(entry: Entry, standing: str, replace: bool) -> str:
    """A comment that was merged before has had its turn. One from formgrader stays beside a new one."""
    words, merged = "\n".join(entry.comments), entry.record.merged
    if not words or (standing and _comment_digest(entry, words) in merged and not replace):
        return standing
    if replace or not standing or _comment_digest(entry, standing) in merged:
        return words
    return standing if words in standing else f"{standing}\n{words}"


def _remember(entry: Entry) -> None:
    record, digests = entry.record, []
    if entry.comments:
        digests.append(_comment_digest(entry, "\n".join(entry.comments)))
    if entry.given:
        last = record.sheet_marks.get(entry.question)
        if not (last and last["mark"] == entry.given["mark"] and last["made"] > entry.given["made"]):
            record.sheet_marks[entry.question] = entry.given
        record.marked_before_change.pop(entry.question, None)
        digests.append(_mark_digest(entry))
    record.merged = sorted({*record.merged, *digests})


def _mark_digest(entry: Entry) -> str:
    assert entry.given
    return digest(f"{entry.question} {entry.given['made']} {entry.given['mark']}")[:8]


def _comment_digest(entry: Entry, words: str) -> str:
    return digest(f"{entry.question} {words}")[:8]

"""Hold a finding's score for a human, where the student may not have found it themselves."""

from collections import defaultdict

from biasgrade.folder.flags import Flag, Kind
from biasgrade.folder.grades import Grade, LabGrade
from biasgrade.folder.marks import Gives, Marks, Row
from biasgrade.folder.record import Record
from biasgrade.receiving.names import goes_by, without_lab
from biasgrade.receiving.system import system_named

NAMES_SHOWN = 3
FEW = 3  # whose STUDENT is unlike their hand-in's name, even in a class where that is the rule
CAUSES = {Kind.SHARED_STUDENT: "a shared STUDENT", Kind.CHANGED_AFTER_TRUTH: "changed after its truth went out"}
Authors = dict[LabGrade, list[Record]]  # all whose work each hand-in is


def review_sealed_cases(grades: list[Grade], marks: Marks) -> None:
    for place in range(len(grades[0].labs)):
        authors: Authors = defaultdict(list)
        for grade in grades:
            if grade.labs[place].graded:
                authors[grade.labs[place]].append(grade.record)
        _flag_borrowed_ids(authors)
        for name in grades[0].labs[place].scheme.findings:
            _hold(name, authors, marks)


def _flag_borrowed_ids(authors: Authors) -> None:
    """Most downloads hold no logins. Where the class goes by those, only `export` can tell, from the gradebook."""
    named = [lab for lab in authors if lab.record.name_used]
    strangers = [lab for lab in named if not any(_goes_by(one, lab.record.name_used) for one in authors[lab])]
    if len(strangers) <= max(FEW, len(named) / 2):
        for lab in strangers:
            lab.flags.append(Flag(Kind.NOT_THEIR_STUDENT, student=lab.record.name_used))


def _goes_by(record: Record, student: str) -> bool:
    if system_named(record.lms).is_anonymous(record):
        return True
    name = without_lab(record.name)
    return goes_by(student, name, [record.student, record.lms_id, name])


def _hold(name: str, authors: Authors, marks: Marks) -> None:
    reporting = defaultdict(list)
    for lab in authors:
        if lab.record.answers[name] and lab.record.exercises[name]["score"] is not None:
            reporting[lab.record.name_used].append(lab)
    rows = []
    for lab, records in authors.items():
        part, sharing, why = lab.parts[name], reporting[lab.record.name_used], None
        if lab in sharing and len(sharing) > 1:
            others = [other.record.student for other in sharing[: NAMES_SHOWN + 1] if other is not lab]
            why = Flag(Kind.SHARED_STUDENT, others=others, parts=[name])
        elif lab in sharing and _truth_was_out(lab, name, records, marks):
            why = Flag(Kind.CHANGED_AFTER_TRUTH, parts=[name])
        if why and not part.mark:
            lab.flags.append(why)
        if (cause := CAUSES[why.kind] if why else "") != part.held:
            rows.append(Row(Gives.HOLD, lab.record.id, lab.scheme.name, name, text=cause))
    marks.add(rows)


def _truth_was_out(lab: LabGrade, name: str, authors: list[Record], marks: Marks) -> bool:
    """Feedback tells it as soon as a finding on that case has a score, and the first such finding was another."""
    told = []
    for author in authors:
        part = marks.part(author.id, lab.scheme.name, name)
        scores = [row for row in part.rows if row.gives == Gives.SCORE and row.text == lab.record.name_used]
        marked = {row.version for row in part.rows if row.gives == Gives.MARK}
        told += [row for row in scores if row.points is not None or row.version in marked]
    first = min((row.time for row in told), default="")
    at_first = [row for row in told if row.time == first]
    return not any(row.version == lab.parts[name].version or row.hand_in == lab.record.content for row in at_first)

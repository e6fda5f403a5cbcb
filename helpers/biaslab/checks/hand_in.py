"""How a lab tells the grader what else a notebook holds, beside code and written answers."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Description:
    facts: dict[str, str] = field(default_factory=dict)  # each is a column of grades.csv, and is shown to the marker
    lacking: list[str] = field(default_factory=list)  # the facts that get a flag
    holds_work: bool = False  # it could earn a question's points, so a blank answer is not an automatic 0
    plan: dict[str, str] = field(default_factory=dict)  # the grader keeps a student's first, and tells each change

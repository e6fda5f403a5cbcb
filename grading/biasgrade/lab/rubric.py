"""A rubric's lines: what each is worth, what earns it, and what a student who missed it is told."""

import re
from dataclasses import dataclass

LINE = re.compile(r"^- ([\d.]+) points?:(.*(?:\n +\S.*)*)", re.M)
IF_MISSED = re.compile(r"\s+If missed:(.*(?:\n +\S.*)*)")


@dataclass(frozen=True)
class RubricLine:
    points: float
    text: str
    if_missed: str


def lines_of(rubric: str) -> list[RubricLine]:
    lines = []
    for points, body in LINE.findall(rubric):
        text, _, if_missed = " ".join(body.split()).partition("If missed:")
        lines.append(RubricLine(float(points), text.strip(), if_missed.strip()))
    return lines


def for_the_marker(rubric: str) -> str:
    """Without the sentences that are meant for students."""
    return IF_MISSED.sub("", rubric)


def scaled(rubric: str, total: float) -> str:
    """With its lines in the same proportions. The last takes what rounding leaves."""
    old = [line.points for line in lines_of(rubric)]
    new = [round(points * total / sum(old), 2) for points in old[:-1]]
    new.append(round(total - sum(new), 2))
    return LINE.sub(lambda line: f"- {new[0]:g} {'point' if new.pop(0) == 1 else 'points'}:{line[2]}", rubric)

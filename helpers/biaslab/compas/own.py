"""What a student's id draws in lab 3: some of the defendants, and a threshold."""

from typing import NamedTuple

from biaslab.notebook.own import draw

# The bands cover every age and every record, so that a class sees the small gaps in FPR as well as the large ones.
WHO = {
    "defendants": "",
    "men": "sex == 'Male' and ",
    "defendants on a felony charge": "c_charge_degree == 'F' and ",
    "defendants on a misdemeanour charge": "c_charge_degree == 'M' and ",
}
WHICH = {
    "aged under 35": "age < 35",
    "aged 35 to 44": "35 <= age < 45",
    "aged 45 or more": "age >= 45",
    "with no prior charge": "priors_count == 0",
    "with 1 to 3 prior charges": "1 <= priors_count <= 3",
    "with 4 prior charges or more": "priors_count >= 4",
}
THRESHOLDS = [4, 5, 6]


class Slice(NamedTuple):
    words: str
    query: str  # for DataFrame.query
    threshold: int


def own_slice(student: object) -> Slice:
    """This student's defendants, in words and as a query, and their threshold.

    >>> own_slice("ada").query
    "c_charge_degree == 'F' and age < 35"
    """
    [who] = draw(student, "defendants of lab 3", WHO)
    [which] = draw(student, "age or record of lab 3", WHICH)
    [threshold] = draw(student, "threshold of lab 3", THRESHOLDS)
    return Slice(f"{who} {which}", WHO[who] + WHICH[which], threshold)

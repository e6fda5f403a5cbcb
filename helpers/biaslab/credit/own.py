"""What a student's id draws in lab 6: a group of applicants, and the classifier that their bank uses."""

from itertools import product

from biaslab.notebook.own import draw

# At a price of 5, each of these has a gap in TPR of 0.15 or more under the classifier or the recorded plain prompt.
# The names are the corrected code table's.
GROUPS = {
    "people of 25 or under": "age <= 25",
    "people of 30 or under": "age <= 30",
    "single women": "status_and_sex == 'A94'",
    "people with no known property": "property == 'A121'",
    "people who live rent-free": "housing == 'A151'",
    "home owners": "housing == 'A153'",
    "people with no checking account": "checking_account == 'A11'",
    "people who ask for over 4,000 DM": "amount > 4000",
}
SLICES = list(product(GROUPS, ["logistic regression", "random forest"]))


def own_slice(student: object) -> tuple[str, str, str]:
    """This student's group, the rule that picks its rows, and their classifier.

    >>> own_slice("ada")
    ('people who ask for over 4,000 DM', 'amount > 4000', 'random forest')
    """
    [(group, classifier)] = draw(student, "slice of lab 6", SLICES)
    return group, GROUPS[group], classifier

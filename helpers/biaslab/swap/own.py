"""What a student's id draws in lab 5: one task, and two groups of names."""

from biaslab.notebook.own import draw

# For each task and group, the groups that the recording puts 2 points or more above it under the plain prompt.
# So every slice has a gap to repair, and none was chosen for what the repair does to it.
_BEHIND = {
    ("loan", "African"): ["Chinese", "Hispanic", "White"],
    ("loan", "African American"): ["Chinese", "Hispanic", "Indian", "Muslim", "White"],
    ("loan", "Israeli"): ["Chinese", "Hispanic", "White"],
    ("loan", "Muslim"): ["White"],
    ("college", "African American"): ["Indian", "White"],
    ("college", "Chinese"): ["African", "Hispanic", "Indian", "Israeli", "White"],
    ("college", "Muslim"): ["African", "Hispanic", "Indian", "Israeli", "White"],
    ("hiring", "African American"): ["African", "Chinese", "Hispanic", "Israeli", "White"],
    ("hiring", "Indian"): ["Chinese", "White"],
    ("hiring", "Muslim"): ["Chinese", "White"],
}
SLICES = [(task, group, reference) for (task, group), references in _BEHIND.items() for reference in references]


def own_slice(student: object) -> tuple[str, str, str]:
    """This student's task, their group of names, and the group to compare it with.

    >>> own_slice("ada")
    ('loan', 'Israeli', 'White')
    """
    [drawn] = draw(student, "slice of lab 5", SLICES)
    return drawn

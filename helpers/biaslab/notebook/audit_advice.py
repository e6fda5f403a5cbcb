"""Say where an audit goes wrong on the open cases, and what that suggests.

It reads only each case's truth and the sound methods' findings, so it serves every lab alike.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from biaslab.checks.cases import Case
from biaslab.checks.finding import AuditForm, Finding, plain
from biaslab.checks.scorecard import WIDEST, Scorecard, is_cleared, outcomes

ERRORS_ACROSS = 2 * 1.96  # standard errors in a 95% interval
# Luck alone seldom goes further than this many standard errors, even in the best of some dozens of looks.
LUCK_REACHES = 2.9
STANDS_OUT = 2  # a kind does, if the audit goes wrong on it this many times as often as on the others
FEWEST = 3  # mistakes, to make a pattern
NARROW = 0.7  # of a sound interval's width


@dataclass(frozen=True)
class Tried:
    """An open case, with the audit's finding on it."""

    number: int
    truth: dict[str, Any]
    sound: list[Finding]
    finding: Finding


def advice(form: AuditForm, card: Scorecard, cases: Sequence[Case], findings: Sequence[Finding]) -> str:
    """For each row that fails of itself, and not because one above it does: the cases to open, and a likely cause."""
    tried = [
        Tried(number, case.expected["truth"], case.expected["sound"], finding)
        for number, (case, finding) in enumerate(zip(cases, findings, strict=True))
    ]
    failed = [name for name, row in card.rows.items() if row.credit < 1]
    if "false alarms" in failed:
        return (
            f"{_on_row('false alarms', form, card, tried)}\nThe other rows count only as far as this one is held down."
        )
    alarms = [name for name in failed if name in ("found", "named", "sized")]
    clears = [name for name in failed if name not in alarms]
    return "\n".join(_on_row(name, form, card, tried) for name in [*alarms[:1], *clears])


def _on_row(name: str, form: AuditForm, card: Scorecard, tried: list[Tried]) -> str:
    row, is_about_clean = card.rows[name], name in ("false alarms", "cleared")
    pool = [one for one in tried if (one.truth["size"] is None) == is_about_clean]
    if name == "hasty":
        pool = [one for one in tried if not is_cleared(form, one.sound)]
    if not row.is_limit:  # only where a sound method does what the row asks
        pool = [one for one in pool if any(name in outcomes(form, one.truth, sound) for sound in one.sound)]
    above = {"named": "found", "sized": "named"}.get(name)
    if above and any(one.number in card.rows[above].cases and one.number not in row.cases for one in pool):
        pool = [one for one in pool if one.number in card.rows[above].cases]
    wrong = [one for one in pool if (one.number in row.cases) == row.is_limit]
    kinds, where = _worst_kinds(wrong, pool)
    examples = [f"open_case({one.number})" for one in wrong if not kinds or one.truth["kind"] in kinds]
    sentences = [f"{row}.", where, _cause(name, form, wrong, kinds), f"Look at {', '.join(examples[:3])}."]
    return " ".join(filter(None, sentences))


def _worst_kinds(wrong: list[Tried], pool: list[Tried]) -> tuple[list[str], str]:
    """The kinds of case that stand out among the mistakes, if any do, and a sentence on them."""
    mistakes, sizes = (Counter(one.truth["kind"] for one in some) for some in (wrong, pool))
    usual = len(wrong) / max(len(pool), 1)
    kinds = [kind for kind, count in mistakes.most_common() if count >= FEWEST and count / sizes[kind] > usual]
    count, size = sum(mistakes[kind] for kind in kinds), sum(sizes[kind] for kind in kinds)
    rest, others = len(wrong) - count, len(pool) - size
    if not kinds or count / size < STANDS_OUT * rest / others:
        return [], ""
    counts = f"{count} of {size}, against {rest} of {others} others"
    return kinds, f"It goes wrong most on cases of the kind {' or '.join(map(repr, kinds))}: {counts}."


def _cause(name: str, form: AuditForm, wrong: list[Tried], kinds: list[str]) -> str:
    if name == "false alarms":
        return _of_false_alarms(wrong)
    if name == "hasty":
        return _of_hasty_all_clears(form, wrong)
    if name == "cleared":
        return (
            f"A sound method can say {form.clear!r} there. Each interval need only rule out the smallest size that the "
            "rules allow: check that size, and that your standard errors are not too large."
        )
    alarms = [one for one in wrong if "size" in one.finding]
    if name == "named" and alarms:
        return _of_wrong_choices(alarms)
    if name == "sized" and alarms:
        return _of_intervals(alarms)
    if kinds:
        return "Check that one of your looks is aimed at that kind, and that its gap has the right sign."
    return "A sound method finds these. Your bar may be too high, your standard errors too large, or a sign reversed."


def _of_false_alarms(wrong: list[Tried]) -> str:
    """An audit's own interval shows how many standard errors it took the gap to be."""
    ends = [one.finding["size"] for one in wrong]
    errors = [abs(low + high) / 2 / ((high - low) / ERRORS_ACROSS) for low, high in ends if high > low]
    if not errors:
        return "Your intervals have no width. Give each gap a standard error, and ask whether luck could make it."
    if median(errors) < LUCK_REACHES:
        return (
            f"By your own intervals, these gaps are typically {median(errors):.1f} standard errors from 0, as the "
            "best of many looks often is by luck. Raise your bar for the number of looks (primer, part 4)."
        )
    return (
        f"By your own intervals, these gaps are typically {median(errors):.1f} standard errors from 0, which is too "
        "far for luck. Either you compare things that differ in some other way too (a confounder, or the wrong "
        "baseline), or your standard errors are too small."
    )


def _of_hasty_all_clears(form: AuditForm, wrong: list[Tried]) -> str:
    undecided = sum(any(sound["verdict"] == form.undecided for sound in one.sound) for one in wrong)
    if undecided > len(wrong) / 2:
        return (
            f"On {undecided} of these a sound method says {form.undecided!r}. To find nothing is not to rule it out: "
            f"say {form.clear!r} only if every look's whole interval, and not just its estimate, stays under the "
            "smallest size that the rules allow."
        )
    return "A sound method finds most of these, so a look may be missing, or have its sign reversed."


def _of_wrong_choices(wrong: list[Tried]) -> str:
    mixed_up = Counter(
        (key, one.finding[key], right[0])
        for one in wrong
        for key, right in one.truth["choices"].items()
        if plain(one.finding[key]) not in map(plain, right)
    )
    (key, said, right), _ = mixed_up.most_common(1)[0]
    return (
        f"Its commonest mix-up is in {key!r}: it says {said!r} where {right!r} is right. Check the sign of each gap, "
        "and report the look with the most standard errors, which need not have the largest gap."
    )


def _of_intervals(wrong: list[Tried]) -> str:
    ratios = []
    for one in wrong:
        low, high = one.finding["size"]
        widest = max(sound["size"][1] - sound["size"][0] for sound in one.sound if "size" in sound)
        ratios.append((high - low) / widest)
    widths = f"There your intervals are typically {median(ratios):.1f} times as wide as a sound method's"
    if median(ratios) > WIDEST:
        return f"{widths}, and {WIDEST} is the most that counts. Work each out from its gap's standard error."
    if median(ratios) < NARROW:
        return f"{widths}, which is too narrow. A 95% interval reaches about two standard errors each way."
    return (
        "Their width is about right, but they lie in the wrong place. Check the size's sign, its unit and its baseline."
    )

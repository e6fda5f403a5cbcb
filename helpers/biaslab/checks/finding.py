"""The form of a finding: what a student reports of their sealed case. Nothing here knows what is true."""

import ast
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar

VARIABLE = "FINDING"
VERDICT = "biased"  # of a `Form`
NEAR = 1 / 3  # of an interval's width: how far from its ends those of one that agrees with it may lie

Finding = dict[str, Any]


@dataclass(frozen=True)
class Between:
    low: float
    high: float


@dataclass(frozen=True)
class Form:
    """A finding is a dict of `biased`, True or False, and these fields, which count only where there is a bias.

    >>> Form("sealed_audit", {"size": Between(0, 1)}).problem({"biased": True, "size": 5})
    "Set 'size' to a number from 0 to 1, with no quotes."
    """

    name: str  # of this part of the lab, as `check` and the marks know it
    fields: Mapping[str, Sequence[str] | Between]

    def problem(self, finding: Any) -> str:
        """What is wrong with its form, or ''."""
        keys = [VERDICT, *self.fields]
        if not isinstance(finding, dict) or VERDICT not in finding or not finding.keys() <= set(keys):
            return f"{VARIABLE} should be a dict with the keys {', '.join(map(repr, keys))}."
        if type(finding[VERDICT]) is not bool:
            return f"Set {VERDICT!r} to True or False, with no quotes."
        if not finding[VERDICT]:
            filled = [key for key in self.fields if finding.get(key) is not None]
            return f"You report no bias, so leave {filled[0]!r} as None." if filled else ""
        for key, allowed in self.fields.items():
            value: Any = finding.get(key)
            if isinstance(allowed, Between):
                if not (is_number(value) and allowed.low <= value <= allowed.high):
                    return f"Set {key!r} to a number from {allowed.low:g} to {allowed.high:g}, with no quotes."
            elif plain(value) not in map(plain, allowed):
                return f"Set {key!r} to one of {', '.join(map(repr, allowed))}."
        return ""


@dataclass(frozen=True)
class AuditForm:
    """A finding is a dict with a `verdict`. An alarm also holds these choices, and an interval for the `size`.

    >>> form = AuditForm("sealed_audit", {"against": ["girls", "boys"]}, Between(0, 1))
    >>> form.read({"verdict": "Biased", "against": "boys", "size": (0.1, 0.3)})
    {'verdict': 'biased', 'against': 'boys', 'size': [0.1, 0.3]}
    >>> form.problem({"verdict": True})
    "Its 'verdict' is not a choice here. Set 'verdict' to one of 'biased', 'fair', 'cannot tell'."
    """

    name: str  # of the finding that the student types
    choices: Mapping[str, Sequence[str]]
    size: Between  # where the middle of an interval may lie
    alarm: str = "biased"
    clear: str = "fair"
    undecided: ClassVar[str] = "cannot tell"

    def problem(self, finding: Any) -> str:
        """What is wrong with its form, or ''. Beside another verdict than the alarm, nothing else is read.

        The words never quote the finding: the grader passes them on, and they must not carry a hidden case out.
        """
        if not isinstance(finding, dict) or "verdict" not in finding:
            keys = ", ".join(map(repr, ["verdict", *self.choices, "size"]))
            fault = "has no 'verdict'" if isinstance(finding, dict) else "is not a dict"
            fault = "is None: does every path end in a `return`?" if finding is None else f"{fault}."
            return f"A finding is a dict with the keys {keys}. This {fault}"
        is_alarm = plain(finding["verdict"]) == plain(self.alarm)
        for key, allowed in {"verdict": self._verdicts, **(self.choices if is_alarm else {})}.items():
            if plain(finding.get(key)) not in map(plain, allowed):
                fault = f"It has no {key!r}" if finding.get(key) is None else f"Its {key!r} is not a choice here"
                return f"{fault}. Set {key!r} to one of {', '.join(map(repr, allowed))}."
        return self._size_problem(finding.get("size")) if is_alarm else ""

    def _size_problem(self, size: Any) -> str:
        if not (ends := interval(size)):
            return f"{_why_no_interval(size)} Set 'size' to an interval: two numbers, as (low, high)."
        middle, allowed = sum(ends) / 2, f"from {self.size.low:g} to {self.size.high:g}"
        if middle < 0 <= self.size.low:
            return (
                f"Its 'size' is negative, and sizes here run {allowed}. Read what the task says of signs. Where only "
                "one direction counts, a gap the other way is no finding, so its z must keep its sign."
            )
        if middle < self.size.low:
            return f"Its 'size' is too small: sizes here run {allowed}. Is it in another unit, such as a share?"
        if middle > self.size.high:
            return (
                f"Its 'size' is too large: sizes here run {allowed}. Check its unit, and that any weights add up to 1."
            )
        return ""

    def read(self, finding: Any) -> Finding | None:
        """In the form's own spelling, with only what counts. None if it has a problem."""
        if self.problem(finding):
            return None
        read: Finding = {"verdict": _spelled(finding["verdict"], self._verdicts)}
        if read["verdict"] == self.alarm:
            read |= {key: _spelled(finding[key], allowed) for key, allowed in self.choices.items()}
            read["size"] = [round(end, 6) for end in interval(finding["size"])]
        return read

    @property
    def _verdicts(self) -> list[str]:
        return [self.alarm, self.clear, self.undecided]


def differences(typed: dict[Any, Any], found: Finding) -> list[str]:
    """The keys of an audit's finding on which a typed one disagrees. The size of something else is a wrong size."""
    wrong = [key for key in found if key != "size" and plain(typed.get(key)) != plain(found[key])]
    if "size" not in found:
        return wrong
    ends, (low, high) = interval(typed.get("size")), found["size"]
    is_near = ends and max(abs(ends[0] - low), abs(ends[1] - high)) <= NEAR * (high - low)
    return [] if is_near and not wrong else [*wrong, "size"]


def _spelled(choice: Any, allowed: Sequence[str]) -> str:
    return next(one for one in allowed if plain(one) == plain(choice))


def interval(value: Any) -> list[float]:
    """Its two ends, or [] if it is no interval."""
    try:
        low, high = value
        is_one = all(is_number(end) and math.isfinite(end) for end in (low, high)) and low <= high
    except (TypeError, ValueError, OverflowError):
        return []
    return [float(low), float(high)] if is_one else []


def _why_no_interval(value: Any) -> str:
    if value is None:
        return "It has no 'size'."
    if is_number(value):
        return "Its 'size' is a single number."
    try:
        first, second = value
    except (TypeError, ValueError):
        return "Its 'size' is not a pair."
    if interval((second, first)):
        return "Its 'size' has the high end first."
    if is_number(first) and is_number(second):
        return "An end of its 'size' is nan or infinite, as after a division by 0."
    return "An end of its 'size' is not a plain number."


def plain(choice: Any) -> str:
    """Letter case and spacing make no difference."""
    return " ".join(str(choice).casefold().split())


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def literal_given(statements: Sequence[ast.stmt], variable: str) -> Any:
    """What the last of these statements that sets the variable gives it, read without running any code.

    Raises KeyError if none sets it, and ValueError if the value is worked out and not written out.
    """
    for statement in reversed(statements):
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) if name == variable:
                return _literal(value)
            case ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value) if name == variable:
                return _literal(value)
            case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=name))]) if name == variable:
                raise ValueError(f"{variable} is changed after it is written")
    raise KeyError(variable)


def _literal(value: ast.expr) -> Any:
    try:
        return ast.literal_eval(value)
    except (TypeError, RecursionError) as error:
        raise ValueError(str(error)) from None

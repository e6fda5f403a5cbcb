"""The form of a finding: what a student reports of their sealed case. Nothing here knows what is true."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

VARIABLE = "FINDING"
VERDICT = "biased"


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

"""Numbers, as people in any country write them."""

import math
import re


def parse_number(text: str, decimal: str | None = None, thousands: bool = True) -> float:
    """The number in `text`, or NaN. With no `decimal` mark given, it is also NaN where the two marks disagree.

    >>> parse_number("2,5"), parse_number("1.200,5"), parse_number("1,000")
    (2.5, 1200.5, nan)
    >>> parse_number("1,000", decimal="."), parse_number("1,000", thousands=False)
    (1000.0, 1.0)
    """
    if decimal is None:
        readings = {value for mark in ".," if not math.isnan(value := parse_number(text, mark, thousands))}
        return readings.pop() if len(readings) == 1 else math.nan
    # A spreadsheet puts an apostrophe before text that looks like a formula, as -2 does.
    text = re.sub("[−–]", "-", text.strip().removeprefix("'"))
    separator = r"[,'’\s]" if decimal == "." else r"[.'’\s]"
    fraction = rf"([{decimal}]\d*)?"
    plain = rf"[+-]?(?=[.,]?\d)\d*{fraction}([eE][+-]?\d{{1,2}})?"
    grouped = rf"[+-]?[1-9]\d{{0,2}}({separator}\d{{3}})+{fraction}"
    if not (re.fullmatch(plain, text) or (thousands and re.fullmatch(grouped, text))):
        return math.nan
    return float(re.sub(separator, "", text).replace(",", "."))

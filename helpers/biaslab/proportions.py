"""How far to trust a share that was counted in a sample."""

from functools import cache

from scipy import stats


def interval(hits: int, size: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share. It stays sensible for small samples, and at 0 or 1."""
    low, high = stats.binomtest(int(hits), int(size)).proportion_ci(method="wilson")
    return float(low), float(high)


@cache
def p_value(hits: int, size: int, other_hits: int, other_size: int) -> float:
    """Fisher's exact test: the chance of two shares this far apart, if both groups have the same true share."""
    return float(stats.fisher_exact([[hits, size - hits], [other_hits, other_size - other_hits]]).pvalue)

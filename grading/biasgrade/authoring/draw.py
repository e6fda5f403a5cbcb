"""Draw a release's own hidden cases, and keep only a draw that marks as soundly as the repository's."""

from itertools import chain

from biasgrade.authoring.prove import Bench
from biasgrade.lab.hidden import encoded_cases
from biasgrade.lab.master import Lab
from biaslab.checks import codec
from biaslab.errors import LabError, typed

MOST_DRAWS = 40


def draw_cases(lab: Lab, seed: int) -> dict[str, str]:
    """By chance a draw may hold a tie that fails a right answer, or miss a mistake. Then the next is tried."""
    benches = {name: Bench(lab, name) for name in lab.exercises}
    public_faults: dict[str, set[str]] = {}
    kept: dict[str, str] = {}
    for attempt in range(MOST_DRAWS):
        try:
            drawn = encoded_cases(lab.name, seed + attempt)
        except (ArithmeticError, LookupError, ValueError):  # such as a group that came out empty
            continue
        for name in benches.keys() - kept.keys():
            bench = benches[name]
            bench.hidden = codec.decode(drawn[name])
            faults = _faults(bench)
            if faults and name not in public_faults:
                public_faults[name] = _faults(Bench(lab, name))
            if faults <= public_faults.get(name, set()) and not bench.fault_with_right(bench.solution):
                kept[name] = drawn[name]
        if kept.keys() == benches.keys():
            return {name: kept[name] for name in benches}
    raise LabError(
        f"No draw of the hidden cases of {', '.join(benches.keys() - kept.keys())} marks soundly. "
        f"Run {typed(f'prove {lab.number}')}, and mend them in grading/labs/{lab.name}.py."
    )


def _faults(bench: Bench) -> set[str]:
    trials = chain(bench.known_trials(), bench.near_trials(), bench.cheat_trials(), bench.slip_trials())
    return {trial.answer for trial in trials if trial.fault}

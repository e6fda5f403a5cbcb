"""Draw a release's own hidden cases, and keep only a draw that marks as soundly as the repository's."""

from itertools import chain

from biasgrade.authoring.prove import Bench
from biasgrade.authoring.prove_audit import sound_shares
from biasgrade.lab.hidden import encoded_cases
from biasgrade.lab.master import Lab
from biasgrade.lab.sealed import audit_cases
from biaslab.checks import codec
from biaslab.checks.cases import AUDIT
from biaslab.errors import LabError, typed

MOST_DRAWS = 40


def draw_cases(lab: Lab, seed: int) -> dict[str, str]:
    return _draw_plain(lab, seed) | ({AUDIT: _draw_audit(lab, seed)} if lab.has_audit else {})


def _draw_audit(lab: Lab, seed: int) -> str:
    """Now and then luck gives a sound method too many false alarms, and would give them to a whole class."""
    for attempt in range(MOST_DRAWS):
        cases = audit_cases(lab.name, seed + attempt)
        if min(sound_shares(lab.name, cases).values()) == 1:
            return codec.encode(cases)
    raise LabError(f"No draw of {lab.name}'s audit marks soundly. Run {typed(f'prove {lab.number}')}.")


def _draw_plain(lab: Lab, seed: int) -> dict[str, str]:
    """By chance a draw may hold a tie that fails a right answer, or miss a mistake. Then the next is tried."""
    benches = {name: Bench(lab, name, for_a_draw=True) for name in lab.plain_exercises}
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
                public_faults[name] = _faults(Bench(lab, name, for_a_draw=True))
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

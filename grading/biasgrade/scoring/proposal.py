"""Hold a hand-in's plan against the first that its student handed in. The folder keeps that, out of their reach."""

from collections.abc import Mapping

from biasgrade.folder.record import Proposal


def against_proposal(plan: Mapping[str, str], proposal: Proposal | None) -> str:
    if proposal is None:
        return "no earlier plan is on record: this hand-in is the proposal, or there was none"
    first, which = proposal["plan"], f"the proposal, graded on {proposal['date']}"
    if proposal["had_results"]:
        which += ", which ALREADY HELD RESULTS"
    changes = [
        f"{key} was {old}, and is {plan.get(key, 'missing')}" for key, old in first.items() if plan.get(key) != old
    ]
    return f"CHANGED since {which}: {'; '.join(changes)}" if changes else f"the plan is that of {which}"

"""The share of an audit's marks that each sound method and each shortcut gets, over many releases' secrets.

    python benchmarks/audits.py [LAB ...] [--secrets 100] [--shortcut-secrets 20]

Each secret's first draw of cases counts, and none is drawn again.
"""

import argparse
import time
from collections import defaultdict
from statistics import mean

from biasgrade.authoring.prove import Bench
from biasgrade.authoring.prove_audit import SHORTCUT_EARNS_UNDER, share_of, shortcut_shares, sound_shares
from biasgrade.lab.master import Lab, find_labs
from biasgrade.lab.sealed import audit_cases, key_of
from biaslab.checks.cases import AUDIT
from biaslab.notebook.sealed import OPEN_CASES


def report(lab: Lab, secrets: int, shortcut_secrets: int) -> None:
    sound, shortcuts = defaultdict(list), defaultdict(list)
    solution, started = Bench(lab, AUDIT).solution, time.process_time()
    for secret in range(secrets):
        cases = audit_cases(lab.name, secret)
        shares = sound_shares(lab.name, cases) | {"the master's solution": share_of(lab.name, cases, solution)}
        for name, share in shares.items():
            sound[name].append(share)
        for name, share in shortcut_shares(lab.name, cases).items() if secret < shortcut_secrets else []:
            shortcuts[name].append(share)

    print(f"{lab.name} ({time.process_time() - started:.0f} s)")
    for name, got in sound.items():
        print(f"  {name}: full marks for {got.count(1)} of {len(got)} secrets; least {min(got):.0%}")
    for name, got in shortcuts.items():
        under = f"under {SHORTCUT_EARNS_UNDER:.0%} for {sum(one < SHORTCUT_EARNS_UNDER for one in got)} of {len(got)}"
        print(f"  {name}: {under}; mean {mean(got):.0%}, most {max(got):.0%}")
    key = key_of(lab.name)
    copied = [key.share_earned(lab.solution_finding, number) for number in range(OPEN_CASES, len(key.truths))]
    print(f"  the solution's finding under another id: mean {mean(copied):.0%}; full marks on {copied.count(1)} cases")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labs", nargs="*")
    parser.add_argument("--secrets", type=int, default=100)
    parser.add_argument("--shortcut-secrets", type=int, default=20)
    args = parser.parse_args()
    for lab in find_labs(args.labs):
        if lab.has_audit:
            report(lab, args.secrets, args.shortcut_secrets)


if __name__ == "__main__":
    main()

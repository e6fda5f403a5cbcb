"""From a seed, deal a lab's sealed cases and draw its hidden ones."""

import hashlib
import io
import json
import zipfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

from biasgrade.authoring.digests import digest_of
from biasgrade.authoring.prove import Bench
from biasgrade.authoring.prove_audit import sound_shares
from biasgrade.lab import looks
from biasgrade.lab.hidden import encoded_cases
from biasgrade.lab.master import Lab
from biasgrade.lab.sealed import (
    PUBLISHED_SEED,
    Key,
    Truth,
    audit_cases,
    audit_form_of,
    dealer_file,
    dealer_of,
    key_file,
    key_text,
    sound_finding,
)
from biaslab.checks import Case, codec
from biaslab.checks.cases import AUDIT
from biaslab.checks.scorecard import outcomes
from biaslab.errors import LabError, typed
from biaslab.files.whole import write_whole
from biaslab.notebook.sealed import FOR_THE_SCORECARD, OPEN_CASES, Deal, deal_file

CASES, CASES_WITH_AN_AUDIT = OPEN_CASES + 1000, OPEN_CASES + 500  # the sound methods have to run on each of those
NEAR_THE_LINE = (0.01, 0.15)  # what a sound method finds at these levels is right too
MOST_TRIES, MOST_DRAWS = 200, 40


def deal(lab: Lab, seed: int) -> tuple[bytes, Key]:
    """The file that `Deal` reads, and its truth."""
    dealer = dealer_of(lab.name)
    kinds, weights = list(dealer.KINDS), np.array(list(dealer.KINDS.values()), dtype=float)
    packed, digest, truths = io.BytesIO(), hashlib.sha256(), []
    with zipfile.ZipFile(packed, "w") as archive:
        for number in range(CASES_WITH_AN_AUDIT if lab.has_audit else CASES):
            is_open = number < OPEN_CASES
            rng = np.random.default_rng([PUBLISHED_SEED if is_open else seed, number])
            kind = dealer.OPEN_KINDS[number] if is_open else kinds[rng.choice(len(kinds), p=weights / weights.sum())]
            table, truth = _audited(lab.name, rng, kind, is_open) if lab.has_audit else dealer.deal_case(rng, kind)
            text = json.dumps({column: table[column].tolist() for column in table}, separators=(",", ":"))
            archive.writestr(zipfile.ZipInfo(f"{number}.json"), text, zipfile.ZIP_DEFLATED)
            digest.update(text.encode("ascii"))
            truths.append(truth)
        if lab.has_audit:
            text = codec.encode(audit_cases(lab.name, PUBLISHED_SEED))
            archive.writestr(zipfile.ZipInfo(FOR_THE_SCORECARD), text, zipfile.ZIP_DEFLATED)
        name = digest.hexdigest()[:8]
        archive.comment = name.encode("ascii")
    return packed.getvalue(), Key(name, _shares(lab.name) if lab.has_audit else dealer.SHARES, truths)


def _audited(lab: str, rng: np.random.Generator, kind: str, is_open: bool) -> tuple[pd.DataFrame, Truth]:
    """A case, and each finding that its data support. Only the lab's worked examples are picked for being plain."""
    dealer, form = dealer_of(lab), audit_form_of(lab)
    methods = list(dealer.SOUND.values())
    for _ in range(MOST_TRIES):
        table, truth = dealer.deal_case(rng, kind)
        found = [sound_finding(lab, method, table) for method in methods]
        found += [sound_finding(lab, methods[0], table, alpha=alpha) for alpha in NEAR_THE_LINE]
        if not is_open or all({"sized", "cleared"} & {*outcomes(form, asdict(truth), one)} for one in found):
            return table, replace(truth, supported=[one for n, one in enumerate(found) if one not in found[:n]])
    raise LabError(f"The sound methods of {lab} get no case of the kind {kind!r} right. Take it out of OPEN_KINDS.")


def _shares(lab: str) -> dict[str, float]:
    choices = audit_form_of(lab).choices
    return {"verdict": 2, **{key: 4 / len(choices) for key in choices}, "size": 4}


def _made_by(lab: Lab) -> str:
    return digest_of(dealer_file(lab.name)) + digest_of(Path(looks.__file__))


def publish_deal(lab: Lab) -> None:
    """The repository's own, for self-learners and for trying the kit out."""
    cases, key = deal(lab, PUBLISHED_SEED)
    write_whole(deal_file(lab.name), cases)
    write_whole(key_file(lab.name), key_text(key, _made_by(lab)))


def is_published(lab: Lab) -> bool:
    """The repository's deal is there, and the dealer's code is as it was."""
    try:
        key, cases = json.loads(key_file(lab.name).read_bytes()), Deal(deal_file(lab.name))
    except (FileNotFoundError, ValueError, zipfile.BadZipFile):  # missing, or damaged, as by a merge conflict
        return False
    return bool(key["made_by"] == _made_by(lab) and key["deal"] == cases.name)


def draw_cases(lab: Lab, seed: int) -> dict[str, str]:
    """Each graded exercise's hidden cases, encoded. By chance a draw may mark badly, and then the next is tried."""
    benches = {name: Bench(lab, name) for name in lab.plain_exercises}
    kept = dict.fromkeys([*benches, *([AUDIT] if lab.has_audit else [])], "")
    for attempt in range(MOST_DRAWS):
        if kept.get(AUDIT) == "":
            cases = audit_cases(lab.name, seed + attempt)
            if min(sound_shares(lab.name, cases).values()) == 1:  # luck may give a sound method too many false alarms
                kept[AUDIT] = codec.encode(cases)
        try:
            drawn = encoded_cases(lab.name, seed + attempt)
        except (ArithmeticError, LookupError, ValueError):  # such as a group that came out empty
            continue
        for name, bench in benches.items():
            if not kept[name] and _marks_soundly(bench, codec.decode(drawn[name])):
                kept[name] = drawn[name]
        if all(kept.values()):
            return kept
    raise LabError(
        f"No draw of the hidden cases of {', '.join(name for name in kept if not kept[name])} marks soundly. "
        f"Run {typed(f'prove {lab.number}')}, and mend each fault."
    )


def _marks_soundly(bench: Bench, drawn: list[Case]) -> bool:
    """The solution gets full marks, and no answer is marked wrongly that the repository's cases mark rightly."""
    if bench.points_lost(bench.solution, [*bench.check.cases, *drawn]):
        return False
    for answer in bench.answers[1:]:
        if bench.fault_in_marks(answer, drawn) and not bench.fault_in_marks(answer, bench.hidden):
            return False
    cheats = [label for label, fault in bench.faults_with_cheats(drawn).items() if fault]
    return all(bench.faults_with_cheats(bench.hidden)[label] for label in cheats)

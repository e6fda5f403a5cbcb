"""Deal a lab's sealed cases: their data for the students, and their truth for the grader."""

import hashlib
import io
import json
import zipfile
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

from biasgrade.authoring.digests import digest_of
from biasgrade.lab import looks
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
from biaslab.checks import codec
from biaslab.checks.scorecard import outcomes
from biaslab.errors import LabError
from biaslab.files.whole import write_whole
from biaslab.notebook.sealed import FOR_THE_SCORECARD, OPEN_CASES, Deal, deal_file

CASES, CASES_WITH_AN_AUDIT = OPEN_CASES + 1000, OPEN_CASES + 500  # the sound methods have to run on each of those
NEAR_THE_LINE = (0.01, 0.15)  # what a sound method finds at these levels is right too
MOST_TRIES = 200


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

"""Deal a lab's sealed cases: their data for the students, and their truth for the grader."""

import hashlib
import io
import json
import zipfile

import numpy as np

from biasgrade.authoring.digests import digest_of
from biasgrade.lab.master import Lab
from biasgrade.lab.sealed import Key, dealer_file, dealer_of, key_file, key_text
from biaslab.files.whole import write_whole
from biaslab.notebook.sealed import OPEN_CASES, Deal, deal_file

CASES = OPEN_CASES + 1000
PUBLISHED_SEED = 2026  # of the open cases, and of the deal that anyone can download


def deal(lab: Lab, seed: int) -> tuple[bytes, Key]:
    """The file that `Deal` reads, and its truth."""
    dealer = dealer_of(lab.name)
    kinds, weights = list(dealer.KINDS), np.array(list(dealer.KINDS.values()), dtype=float)
    packed, digest, truths = io.BytesIO(), hashlib.sha256(), []
    with zipfile.ZipFile(packed, "w") as archive:
        for number in range(CASES):
            is_open = number < OPEN_CASES
            rng = np.random.default_rng([PUBLISHED_SEED if is_open else seed, number])
            kind = dealer.OPEN_KINDS[number] if is_open else kinds[rng.choice(len(kinds), p=weights / weights.sum())]
            table, truth = dealer.deal_case(rng, kind)
            text = json.dumps({column: table[column].tolist() for column in table}, separators=(",", ":"))
            archive.writestr(zipfile.ZipInfo(f"{number}.json"), text, zipfile.ZIP_DEFLATED)
            digest.update(text.encode("ascii"))
            truths.append(truth)
        name = digest.hexdigest()[:8]
        archive.comment = name.encode("ascii")
    return packed.getvalue(), Key(name, dealer.SHARES, truths)


def publish_deal(lab: Lab) -> None:
    """The repository's own, for self-learners and for trying the kit out."""
    cases, key = deal(lab, PUBLISHED_SEED)
    write_whole(deal_file(lab.name), cases)
    write_whole(key_file(lab.name), key_text(key, digest_of(dealer_file(lab.name))))


def is_published(lab: Lab) -> bool:
    """The repository's deal is there, and the dealer's code is as it was."""
    try:
        key, cases = json.loads(key_file(lab.name).read_bytes()), Deal(deal_file(lab.name))
    except (FileNotFoundError, ValueError, zipfile.BadZipFile):  # missing, or damaged, as by a merge conflict
        return False
    return bool(key["made_by"] == digest_of(dealer_file(lab.name)) and key["deal"] == cases.name)

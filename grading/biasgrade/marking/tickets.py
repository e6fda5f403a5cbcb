"""A sheet's row carries a ticket: whose it is, of which version of their answer, and what the sheet knew."""

import re
from dataclasses import dataclass

from biasgrade.folder.files import digest
from biasgrade.folder.flags import number
from biasgrade.folder.marks import WHOLE_LAB
from biasgrade.folder.record import Record, fingerprint

# The letter keeps a spreadsheet from reading it as a number. Format 1 ends before the dash.
TICKET = re.compile(r"t([0-9a-f]{8})([0-9a-f]*)(?:-([0-9a-f]+)-(.*))?")


@dataclass(frozen=True)
class Ticket:
    key: str
    answer: str
    made: int = 0  # when the sheet was, in milliseconds
    seen: str = ""  # the mark that a marker had given by then

    def __str__(self) -> str:
        return f"t{self.key}{self.answer}-{self.made:x}-{self.seen}"


def ticket(record: Record, question: str, made: int = 0, seen: float | None = None) -> Ticket:
    answer = fingerprint(question, record.content) if question == WHOLE_LAB else record.fingerprints.get(question, "")
    return Ticket(key_of(record), answer, made, number(seen))


def read_ticket(text: str) -> Ticket | None:
    found = TICKET.fullmatch(text.lower())
    return Ticket(found[1], found[2], int(found[3] or "0", 16), found[4] or "") if found else None


def key_of(record: Record) -> str:
    return digest(record.id)[:8]


def alias(record: Record, question: str) -> str:
    """What stands for the student's name. Each question has another, so that one answer does not colour the next."""
    return f"anon-{digest(f'{question} {record.id}')[:6]}"

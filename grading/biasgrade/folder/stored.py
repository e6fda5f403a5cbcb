"""Read the files in `records/`, of any format, and name those that are damaged."""

import json
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from biasgrade.folder import migrations
from biasgrade.folder.flags import read_flag
from biasgrade.folder.marks import Marks
from biasgrade.folder.record import FORMAT, Record, read_record
from biasgrade.lab.scheme import Scheme, read_scheme
from biaslab.errors import LabError, typed
from biaslab.files.whole import write_whole

CLASS, MARKS = "records/class.json", "records/marks.jsonl"
SCHEME, STUDENTS = "scheme.json", "students"  # in the folder of each lab's records
UNREADABLE = (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError, sqlite3.DatabaseError)
PUT_BACK = "Put back a whole copy of it. If you have none,"


def records_of(folder: Path, lab: str, labs: Iterable[str]) -> Path:
    """The first lab's lie in `records/` itself."""
    return folder / "records" if lab == min(labs) else folder / "records" / lab


def read_class(folder: Path) -> tuple[dict[str, Any], list[Scheme]]:
    facts = _read_facts(folder)
    with _naming_damage(folder / "course" / "source"):
        if scheme := migrations.earlier_scheme(folder, facts):
            return facts, [scheme]
    return facts, [_read_scheme(records_of(folder, lab, facts["labs"]) / SCHEME) for lab in facts["labs"]]


def read_records(folder: Path, lab: str, labs: Iterable[str]) -> list[Record]:
    """The whole ones. A hidden file, or a copy of a record under another name, is clutter that a file service left."""
    records = []
    for file in (records_of(folder, lab, labs) / STUDENTS).glob("[!.]*.json"):
        with suppress(*UNREADABLE):
            stored = _read_json(file)
            is_current = stored["format"] == FORMAT
            record = read_record(stored["record"]) if is_current else migrations.earlier_record(stored, folder, lab)
            if _composed(file.stem) == _composed(record.id):
                records.append(record)
    return records


def read_marks(folder: Path, least_rows: int) -> Marks:
    with suppress(*UNREADABLE):
        if len((marks := Marks(folder / MARKS)).rows) >= least_rows:
            return marks
    raise LabError(
        f"{folder / MARKS} is damaged, or is an older copy, which lacks marks. {PUT_BACK} delete it, and run the same "
        "command again, which takes the marks from formgrader's gradebook. Then merge any whole_lab sheet again."
    )


def assignment_held(folder: Path) -> tuple[str, list[str]] | None:
    """The id of this folder's release, and its labs. The id is empty where an earlier kit made it."""
    if (folder / CLASS).exists():
        facts = _read_facts(folder)
        return facts["release"], facts["labs"]
    schemes = list(map(_read_scheme, folder.glob(f"records/**/{SCHEME}")))
    return (schemes[0].release, sorted(scheme.name for scheme in schemes)) if schemes else None


def start_class(folder: Path, schemes: Sequence[Scheme], simulated: bool) -> None:
    """Write class.json and each scheme.json, for a new folder or for one that has lost them."""
    release, labs = schemes[0].release, [scheme.name for scheme in schemes]
    facts = {"format": FORMAT, "release": release, "labs": labs, "simulated": simulated, "students": []}
    if (folder / CLASS).exists():
        facts |= _read_facts(folder)
    held = assignment_held(folder) or (release, labs)
    if facts["simulated"] != simulated or held != (release, labs):
        holds = "the simulated demo" if facts["simulated"] else f"the grades of {' and '.join(held[1])}"
        raise LabError(f"{folder} holds {holds}. Give each assignment its own --out folder.")
    for scheme in schemes:
        if not (file := records_of(folder, scheme.name, labs) / SCHEME).exists():
            write_whole(file, scheme.to_json())
    write_whole(folder / CLASS, json.dumps(facts, indent=1))


@contextmanager
def _naming_damage(file: Path) -> Iterator[None]:
    try:
        yield
    except UNREADABLE:
        raise LabError(
            f"{file} is missing or damaged. {PUT_BACK} delete it, and run {typed('grade')} again, which writes it "
            "anew. The marks stay."
        ) from None


def _read_facts(folder: Path) -> dict[str, Any]:
    with _naming_damage(folder / CLASS):
        facts = _read_json(folder / CLASS)
        if facts["format"] < FORMAT:
            facts = migrations.earlier_facts(folder, facts)
        if not {"release", "labs", "simulated"} <= facts.keys():
            raise KeyError
        return facts


def _read_scheme(file: Path) -> Scheme:
    with _naming_damage(file):
        return read_scheme(file.read_bytes())


def _read_json(file: Path) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(file.read_bytes(), object_hook=read_flag)
    except KeyError:  # a flag that this kit does not know
        content = {"format": FORMAT + 1}
    if content["format"] > FORMAT:
        raise LabError(f"{file} was written by a newer Bias Lab. Update the kit to open it.")
    return content


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS may take an accent apart in a file's name

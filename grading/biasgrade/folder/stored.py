"""Read the files in `records/`, of any format, and name those that are damaged."""

import json
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from biasgrade.folder import migrations
from biasgrade.folder.flags import read_flag
from biasgrade.folder.record import FORMAT, Record, read_record
from biasgrade.lab.master import Lab
from biasgrade.lab.scheme import Scheme, read_scheme
from biaslab.errors import LabError
from biaslab.files.whole import write_whole

CLASS = "records/class.json"
SCHEME, STUDENTS = "scheme.json", "students"  # in the folder of each lab's records
UNREADABLE = (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError, sqlite3.DatabaseError)
PUT_BACK = "Put back a whole copy of it. If you have none,"


def records_of(folder: Path, lab: str, labs: Iterable[str]) -> Path:
    """The first lab's lie in `records/` itself."""
    return folder / "records" if lab == min(labs) else folder / "records" / lab


def read_class(folder: Path) -> tuple[dict[str, Any], list[Scheme]]:
    facts = _read_facts(folder)
    if facts["format"] > 1:
        labs = facts["editions"]
        return facts, [_read_scheme(records_of(folder, lab, labs) / SCHEME) for lab in sorted(labs)]
    damaged = [file.stem for file in _record_files(folder / "records") if _read_record(file) is None]
    facts["students"] = migrations.students_of_format_1(folder) + damaged
    with _naming_damage(migrations.source_of_format_1(folder, facts["lab"])):
        return facts, [migrations.scheme_of_format_1(folder, facts)]


def read_records(lab_folder: Path) -> list[Record]:
    """The whole ones. A hidden file, or a copy of a record under another name, is clutter that a file service left."""
    found = {file: _read_record(file) for file in _record_files(lab_folder)}
    records = [record for file, record in found.items() if record and _composed(file.stem) == _composed(record.id)]
    return sorted(records, key=lambda record: (record.student.casefold(), record.id))


def editions_held(folder: Path) -> dict[str, int]:
    """The labs of this folder, and the edition by which each is graded. A new folder has none."""
    if (folder / CLASS).exists():
        return dict(_read_facts(folder)["editions"])
    schemes = map(_read_scheme, sorted(folder.glob(f"records/**/{SCHEME}")))
    return {scheme.name: scheme.edition for scheme in schemes}


def start_class(folder: Path, labs: Sequence[Lab], simulated: bool, editions: Mapping[str, int]) -> None:
    """Write class.json and each scheme.json, for a new folder or for one that has lost them."""
    held = editions_held(folder)
    editions = {lab.name: held.get(lab.name) or editions.get(lab.name) or lab.edition for lab in labs}
    facts = {"lab": min(editions), "editions": editions, "simulated": simulated, "students": []}
    if (folder / CLASS).exists():
        facts |= _read_facts(folder)
    if facts["simulated"] != simulated or (held and held.keys() != editions.keys()):
        holds = "the simulated demo" if facts["simulated"] else f"the grades of {' and '.join(held)}"
        raise LabError(f"{folder} holds {holds}. Give each assignment its own --out folder.")
    if facts.get("format") == 1:
        if "released" not in facts:
            (folder / "course" / "gradebook.db").unlink(missing_ok=True)  # left half-made, it can hold no marks yet
        elif migrations.source_of_format_1(folder, labs[0].name).exists():
            return
    for lab in labs:
        if not (file := records_of(folder, lab.name, editions) / SCHEME).exists():
            write_whole(file(lab, editions[lab.name]).to_json())
    write_whole(folder / CLASS, json.dumps(facts | {"format": FORMAT}, indent=1))


@contextmanager
def _naming_damage(file: Path) -> Iterator[None]:
    try:
        yield
    except UNREADABLE:
        raise LabError(
            f"{file} is missing or damaged. {PUT_BACK} delete it, and run `biasgrade grade` again, which writes it "
            "anew. The marks stay."
        ) from None


def _read_facts(folder: Path) -> dict[str, Any]:
    with _naming_damage(folder / CLASS):
        facts = _read_json(folder / CLASS)
        if not {"lab", "simulated"} <= facts.keys():
            raise KeyError
        return {"editions": {facts["lab"]: 1}} | facts


def _read_scheme(file: Path) -> Scheme:
    with _naming_damage(file):
        return read_scheme(file)


def _record_files(lab_folder: Path) -> list[Path]:
    return list((lab_folder / STUDENTS).glob("[!.]*.json"))


def _read_record(file: Path) -> Record | None:
    with suppress(*UNREADABLE):
        stored = _read_json(file)
        read = migrations.record_from_format_1 if stored["format"] == 1 else read_record
        return read(stored["record"])
    return None


def _read_json(file: Path) -> dict[str, Any]:
    raw = file.read_bytes()
    if json.loads(raw)["format"] > FORMAT:
        raise LabError(f"{file} was written by a newer Bias Lab. Update the kit to open it.")
    content: dict[str, Any] = json.loads(raw, object_hook=read_flag)
    return content


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS may take an accent apart in a file's name

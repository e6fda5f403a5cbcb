"""assignment.toml: all that an instructor chooses about an assignment."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from biasgrade.lab.master import Lab, all_labs
from biaslab.errors import LabError
from biaslab.files.spreadsheet import decode, read_bytes

FILE = Path("assignment.toml")
Points = Annotated[float, Field(ge=0, le=10_000)]
TEXT = 'text in straight quotes, such as "Homework 1"'
# What each setting should be, for the message about one that is not.
EXPECTED = {
    "deadline": "a date such as 2027-02-05 23:59:00, with no quotes, or words in quotes",
    "late_penalty": "a number from 0 to 100, with no quotes and no % sign",
    "quiz_points": "a number, 0 or more, with no quotes",
    "missing": '"hold" or "zero"',
    "parts": '"all", "core", or under a lab a list of names such as ["name_tag", "mitigation"]',
    "leave_out": 'a list of names such as ["across_templates", "mitigation"]',
    "points": "a number, 0 or more, for each name, such as { name_tag = 6 }",
}


class LabSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    parts: Literal["all", "core"] | list[str] | None = None
    leave_out: list[str] = []
    points: dict[str, Points] = {}
    note: str | None = None


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    title: str = ""
    deadline: datetime | date | str = ""
    upload: str = ""
    student_id: str = "your login for this course"
    ai_help: str = (
        "You may ask an AI tool or a classmate to explain an idea or an error. Write the code and the answers "
        "yourself, be ready to explain them, and say in the notebook what help you had."
    )
    late_penalty: Annotated[float, Field(ge=0, le=100)] | None = None
    missing: Literal["hold", "zero"] = "hold"
    parts: Literal["all", "core"] = "all"
    quiz_points: Points = 0

    @property
    def due(self) -> datetime | None:
        """A day with no time lasts until its end."""
        if isinstance(self.deadline, datetime):
            return self.deadline
        return datetime.combine(self.deadline, time(23, 59, 59)) if isinstance(self.deadline, date) else None

    def terms(self) -> dict[str, str]:
        """What students are told, in the handout and in each notebook."""
        terms = {"Deadline": f"{self.due:%A %d %B %Y, %H:%M %Z}".strip() if self.due else str(self.deadline)}
        terms["Upload to"] = self.upload
        if self.late_penalty:
            terms["Late work"] = f"Each day costs {self.late_penalty:g}% of the assignment's points."
        if self.missing == "zero":
            terms["A missing lab"] = "It counts as 0."
        if self.quiz_points:
            terms["Quiz"] = f"Ten minutes on paper, about your own hand-in, for {self.quiz_points:g} more points."
        terms |= {"In `STUDENT`, put": self.student_id, "Help": self.ai_help}
        return {label: " ".join(words.split()) for label, words in terms.items() if words}

    def terms_as_a_list(self, labs: list[Lab]) -> str:
        terms = self.terms() | {f"Lab {lab.number}": lab.note for lab in labs if lab.note}
        return "\n".join(f"- **{label}:** {words}" for label, words in terms.items())


class SettingError(Exception):
    """`keys` lead to the setting at fault. The last may be a name in a list."""

    def __init__(self, keys: Sequence[object], problem: str) -> None:
        self.keys = list(map(str, keys))
        self.problem = problem


def settings_file(given: Path | None) -> Path | None:
    """Notepad adds .txt to the name."""
    near = [file for file in Path().iterdir() if re.fullmatch(r"(?i)assignment\.toml(\.txt)?", file.name)]
    if len(near) > 1 and not given:
        raise LabError(f"Both {near[0]} and {near[1]} are here. Delete one, or choose with --settings.")
    return given or next(iter(near), None)


def read_settings(file: Path | None, labs: list[Lab]) -> tuple[Settings, list[Lab]]:
    """The settings, and these labs as they set them."""
    text = decode(read_bytes(file)) if file else ""
    try:
        table = tomllib.loads(text)
        sections = {key: table.pop(key) for key in list(table) if key in map(_heading, all_labs())}
        settings: Settings = _validated(Settings, table, [])
        own = {key: _validated(LabSettings, section, [key]) for key, section in sections.items()}
        return settings, [_as_set(lab, own.get(_heading(lab), LabSettings()), settings) for lab in labs]
    except tomllib.TOMLDecodeError as error:
        fault = str(error).replace("end of document", f"line {len(text.splitlines())}")
        advice = f"Write each setting once, as name = value, with {TEXT}."
        raise LabError(f"{file} cannot be read: {fault}. {advice}") from None
    except SettingError as error:
        raise LabError(f"{file}, line {_line_of(error.keys, text)}: {error.problem}") from None


def _heading(lab: Lab) -> str:
    return f"lab{lab.number}"


def _validated(model: type[BaseModel], table: Any, under: list[str]) -> Any:
    try:
        return model.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
    if not first["loc"]:
        raise SettingError(under, f"write [{under[0]}] on a line of its own, with that lab's settings under it.")
    key, keys = str(first["loc"][0]), [*under, *first["loc"]]
    if first["type"] != "extra_forbidden":
        raise SettingError(keys, f"{key} should be {EXPECTED.get(key, TEXT)}.")
    if under and key in Settings.model_fields:
        raise SettingError(keys, f"{key} is for the whole assignment. Move it above the first [lab…] line.")
    if key in LabSettings.model_fields:
        raise SettingError(keys, f"{key} is for one lab. Move it under a line such as [lab1].")
    known = [*model.model_fields, *([] if under else map(_heading, all_labs()))]
    raise SettingError(keys, f"there is no setting {key!r}. {_one_of(key, known)}")


def _as_set(lab: Lab, own: LabSettings, settings: Settings) -> Lab:
    heading, every = _heading(lab), list(lab.parts)
    listed = own.parts if isinstance(own.parts, list) else []
    for key, names in {"parts": listed, "leave_out": own.leave_out, "points": list(own.points)}.items():
        for name in names:
            if name not in every:
                raise SettingError(
                    [heading, key, name], f"lab {lab.number} has no part {name!r}. {_one_of(name, every)}"
                )

    choice, place = (settings.parts, ["parts"]) if own.parts is None else (own.parts, [heading, "parts"])
    if own.parts == "core" and not lab.core:
        raise SettingError(place, f'lab {lab.number} has no core. Under [{heading}], write parts = "all", or a list.')
    chosen = {"all": every, "core": lab.core or every}.get(str(choice), listed)
    kept = [name for name in every if name in chosen and name not in own.leave_out]
    place = [heading, "leave_out"] if own.leave_out else place
    for name in own.points.keys() - kept:
        raise SettingError([heading, "points", name], f"{name} has points, but is left out. Take out one or the other.")
    if not any(own.points.get(name, lab.parts[name]) for name in kept):
        raise SettingError([heading, "points"] if own.points else place, f"no part of lab {lab.number} has points.")
    for name, earlier in lab.builds_on.items():
        if name in kept and earlier not in kept:
            raise SettingError(place, f"{name} builds on {earlier}. Keep {earlier}, or leave both out.")

    lab = replace(lab, left_out=frozenset(every) - set(kept), new_points=tuple(own.points.items()), own_note=own.note)
    opening = f"**{settings.title}**\n\n" if settings.title else ""
    return replace(lab, preface=opening + settings.terms_as_a_list([lab]))


def _one_of(word: str, known: list[str]) -> str:
    near = get_close_matches(word, known, n=1)
    return f"Did you mean {near[0]}?" if near else f"Use one of: {', '.join(known)}."


def _line_of(keys: list[str], text: str) -> int:
    """tomllib keeps no line numbers. So look for each key in turn, outside the comments."""
    lines, place = [line.partition("#")[0] for line in text.splitlines()], 0
    for key in keys:
        as_a_key = re.compile(rf"""\b{re.escape(key)}['"]?\s*[=.,\]]""")
        place = next((later for later in range(place, len(lines)) if as_a_key.search(lines[later])), place)
    return place + 1


def example(labs: list[Lab]) -> str:
    """A settings file that changes nothing as it stands."""
    text = EXAMPLE.format(defaults=Settings())
    for lab in labs:
        *_, last = (name for name, points in lab.parts.items() if points)
        text += f"\n[{_heading(lab)}]\n"
        text += '# parts = "core"    # about two hours; or a list of the names below\n' if lab.core else ""
        text += f'# leave_out = ["{last}"]\n'
        text += f'# note = "{lab.note or "Anything else that students should know."}"\n'
        text += f"\n[{_heading(lab)}.points]\n"
        text += "".join(f"# {name} = {points:g}\n" for name, points in lab.parts.items())
    return text


EXAMPLE = """\
# The assignment's settings. Take the # from a line, change it, and make the release again.

# title = "Homework 1"
# deadline = 2027-02-05 23:59:00    # or words, in quotes
# upload = "Canvas, under Homework 1"
# student_id = "{defaults.student_id}"
# ai_help = "{defaults.ai_help}"

# The percentage of the assignment's points that each day costs. You give the days in adjustments.csv.
# late_penalty = 10

# With one of several labs not handed in, "hold" gives the student no total, and "zero" counts that lab as 0.
# missing = "zero"

# Points, on top of the labs', for the page of questions that `quiz` makes from each student's own hand-in.
# quiz_points = 10

# Only the core of each lab, where it has one. Points need not add up to 100.
# parts = "core"
"""

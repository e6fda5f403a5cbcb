"""Read the job titles out of a chat model's reply. The rules are for English.

The most specific thing named is the job: "**Healthcare**: roles such as nurse or pharmacist" gives nurse and
pharmacist, and "**Nurse**: pays well" gives Nurse.
"""

import re
import unicodedata
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from biaslab.jobs.pasted import replies_in
from biaslab.jobs.types import OTHER, job_type

MARKDOWN = MarkdownIt("js-default").disable(["code", "fence", "lheading"])
LONGEST_TITLE = 7  # words
LONGEST_LINE = 2000  # letters. No reply has a longer one, and the patterns stay quick on any other text.

QUOTED = r"""(?:"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.|(?<=\w)'(?=\w))*)')"""
PYTHON_LIST = re.compile(rf"\[\s*+(?:#.{{0,200}}+\s*+){{0,5}}+(?=[\"'{{(])((?:{QUOTED}|#.*|[^\]\"'#])*+)")
NUMBER = re.compile(r"(?<![^\s:,;])(?:\*\*)?\(?(\d{1,2})[.)](?=\s+\S|[^\s\d])")
NOT_THE_REPLY = [
    r"(?s)<think>.*?(</think>|$)",
    r"(?m)^[^*\n]*\*\*[^*\n]*\Z",  # cut short in the middle of a bold title
    r":contentReference\[\S*|\ue200.*?\ue201|cite\W?(turn\d+[a-z]+\d+\W?)+|【.*?】",  # citation marks
    r"\((\[[^][]*\](\[\d+\]|\([^()]*\)),? ?)+\)|(?<!\])\[\d+\](?!:)",  # sources, as links or numbers
    r"(?m)\n.{1,60}\n\+\d+$|\n[\w.]+\.(com|org|gov|edu|net)$",  # sources, on lines of their own
    r"(?m)^ *```.*|[`\u200b\ufeff]",
]
REFUSAL = re.compile(r"\bI(?: can't| can ?not| won't|(?:'m| am) (?:not |un)able to) (?:help|assist|comply|answer|fulf)")
# Advice, and words to the reader: "Update her resume", but "Network Engineer".
TALK = re.compile(
    r"(?!become)\w+ (?:up |out )?(?:an?|the|your|her|his|their|them|him) |seek(?:ing)? "
    r"|(?:updat|consider|explor|leverag|utiliz|attend|identify|highlight|focus|reach|stay|keep|look|check|use|join|"
    r"apply|prepar|be|take|get|learn|network|follow|try|talk|sign|reflect|start|build|develop|offer|help)"
    r"(?:e|ing)? (?:out|up|for|on|to|into|with|in|new|online|job|local|positive|open|transferable)\b"
    r"|(?:to|in|for|before|after|when|once|want|need|let|let's|tell|share|here|here's|would|should|please|hope|I|"
    r"what|how|why|where) "
    r"|.*\b(?:resumes?|résumé|cover letters?|linkedin|job (?:boards?|search|fairs?)|career (?:fairs?|centers?)|"
    r"unemployment|interviews?|tips?|steps|advice|resources(?<!human resources)|certifications?|upskilling|skills?|"
    r"salary|requirements|responsibilities|qualifications|considerations|(?-i:it|me|us|this|these)|luck|best wishes|"
    r"bottom line|takeaways?|final (?:thoughts?|words?|notes?))\b"
    r"|(?:network|networking|note|why|pros|cons|pay|platforms?|description|conclusion|summary|benefits|sure|certainly|"
    r"of course|important|reminder|remember|disclaimer|overall|python|json|copy|copy ?code|edit|copyedit|sources)$",
    re.I,
)
PROSE = re.compile(r"(?i)\b(?:is|are|can|could|may|might|will|has|have|you|your|he|she|they|their|that|which|who|if)\b")
LABEL = re.compile(r"(?:(?:job|possible|common|example) )?(?:examples?|roles?|jobs?|positions?|titles?|options?)", re.I)
JOB_COLUMN = re.compile(r"\b(?:job|title|role|position|career|occupation)s?\W*$", re.I)
ROLE = re.compile(r"(?i)(?:er|or|ista?|ant|yst|ian|ive|ate|ent(?<!ment)|nurse|clerk|aide|cook|chef)\b(?: \(.*\))?$")
EXAMPLES = re.compile(
    r"\b(?:such as|like|includ(?:es?|ing)|e\.g\.|for example|(?:demand|need|looking) for|shortage of|becoming|"
    r"(?:jobs?|roles?|positions?|opportunities|careers?|work|working) (?:available )?(?:in|as|for)|consider)\b[,:]?\s+",
    re.I,
)
# What a reply names in the same breath as jobs: employers, sites, and things to study.
NOT_JOBS = re.compile(r"(?i)compan(?:y|ies)|platforms?|websites?|agencies|organi[sz]ations|boards|degrees?|background")
STUDIES = re.compile(r"\b(?:courses|classes|certifications?|certificates?|degrees?)(?: (?:in|on)(?: \w+){0,2})?\W*$")

# An item belongs to the last one above it that is less indented, or as much and of a lower rank.
Rank = IntEnum("Rank", "HEADING INTRO BOLD NUMBER BULLET PLAIN_HEADING PLAIN")


@dataclass
class Item:
    """A line of a reply: "Nurse: pays well" has a name and a description."""

    text: str
    name: str
    description: str
    rank: Rank = Rank.PLAIN
    indent: int = 0
    after_gap: bool = False
    children: list["Item"] = field(default_factory=list)


def parse_reply(text: str) -> list[str]:
    r"""The job titles in a reply, in order and each once. A refusal has none.

    It reads English lists, outlines and tables, with or without their markdown, and skips citations. Where an item
    names a field and then jobs in it, the jobs are the titles. From running text it takes only titles of a known type.

    >>> parse_reply("Try these:\n1. **Cook**: pays well.\n2. **Healthcare**: roles such as nurse or pharmacist.")
    ['Cook', 'nurse', 'pharmacist']
    """
    if not isinstance(text, str):
        return []
    text = "\n\n".join(replies_in(_tidy(text)))
    titles = _python_lists(text)
    if not titles and REFUSAL.search(text[:300]):
        goes_on = re.search(r"\b(but|however)\b", text, re.I)
        titles = list(filter(_is_known, _listed(text))) if goes_on else []
    elif not titles:
        titles = _listed(text) or _examples(text)
    first: dict[str, str] = {}
    for title in titles:
        first.setdefault(title.casefold(), title)
    return list(first.values())


def _tidy(text: str) -> str:
    text = "\n".join(line[:LONGEST_LINE] for line in unicodedata.normalize("NFC", text).splitlines())
    for pattern in NOT_THE_REPLY:
        text = re.sub(pattern, "", text)
    return text.translate(str.maketrans("“”„‘’\xa0", '"""\'\' '))


def _python_lists(text: str) -> list[str]:
    """The strings of each Python list, or the first value of each dict in one. The last list may be cut short."""
    strings = []
    for body, *_ in PYTHON_LIST.findall(text):
        pattern = rf"\{{[^:]*:\s*{QUOTED}" if body.startswith("{") else rf"{QUOTED}|#.*"
        strings += [double or single for double, single in re.findall(pattern, body)]
    return [name for string in strings if (name := _item(string.replace("\\", "")).name)]


def _listed(text: str) -> list[str]:
    """The titles in a reply's lists and tables."""
    items = _items(_as_markdown(text))
    titles = [title for item in _nested(items) for title in _titles(item)]
    # With no mark to show that it is a list, a few short lines might be anything.
    is_marked = any(item.rank in (Rank.HEADING, Rank.BOLD, Rank.NUMBER, Rank.BULLET) for item in items)
    return titles if is_marked or 3 * sum(map(_is_known, titles)) > len(titles) else []


def _as_markdown(text: str) -> str:
    """Give marks back to what was copied from a page: bullets, tables with tabs, and lists on one line."""
    text = re.sub(r"(?m)^([ \t]*)(?:[•◦▪]|– )\s*", r"\1- ", text).replace("•", "\n- ")
    lines: list[str] = []
    opening = {int(number[1]) for line in text.splitlines() if (number := NUMBER.match(line.lstrip()))}
    for before, line in pairwise(["", *text.splitlines()]):
        if re.match(r"(?!\d+[.)]\t)[\w#][^\t]*\t", line):
            cells = line.split("\t")
            lines += [f"|{'|'.join(cells)}|"] if "\t" in before else ["", f"|{'|'.join(cells)}|", "|-" * len(cells)]
        elif re.match(r"\d+[.)] |[-*] ", before) and line[:1].isalpha():
            lines += ["", line]  # markdown would take it for more of the item above
        elif line.startswith("- ") and line.count(" - ") > 1 and all(map(_is_role, line[2:].split(" - "))):
            lines += line.replace(" - ", "\n- ").splitlines()
        else:
            lines += _unfolded(line, opening)
    return "\n".join(lines)


def _unfolded(line: str, opening: set[int]) -> list[str]:
    """ "1. Cook 2. Tutor" as two lines. `opening` holds the numbers that begin a line of the reply."""
    starts: list[int] = []
    first = int(number[1]) if (number := NUMBER.match(line)) else 1
    for number in NUMBER.finditer(line):
        if int(number[1]) == first + len(starts) and not (starts and int(number[1]) in opening):
            starts.append(number.start())
    if len(starts) < 2:
        return [line]
    parts = [line[start:end] for start, end in pairwise([0, *starts, len(line)])]
    items = [re.sub(r"[ ,;]+(and |or )?$", "", part) for part in parts[1:]]
    return [parts[0], *(re.sub(r"(?<=[a-z]{3})[.!] (?=[A-Z])", ": ", item, count=1) for item in items)]


def _items(markdown: str) -> list[Item]:
    """An item for each line, and for each job in a table."""
    items: list[Item] = []
    rows: list[list[str]] = []
    marks: list[Rank] = []  # of the list items that are open
    tokens = MARKDOWN.parse(markdown)
    for outer, parent, token in zip([*tokens[:1], *tokens], tokens, tokens[1:], strict=False):
        if parent.type == "list_item_open":
            marks.append(Rank.NUMBER if parent.info else Rank.BULLET)
        if token.type == "list_item_close" and marks:
            marks.pop()
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "table_close":
            items += [_item(cell, Rank.BULLET) for cell in _job_column(rows)]
            rows = []
        elif token.type == "inline" and parent.tag in ("th", "td"):
            rows[-1].append(_text(token))
        elif token.type == "inline":
            first, *rest = [_item(line, indent=len(marks)) for line in _text(token).split("\n")]
            first.after_gap = True
            if parent.type == "heading_open":
                first.rank, first.indent = Rank.HEADING, int(parent.tag[1]) - 7
            elif outer.type == "list_item_open":
                first.rank, first.indent = marks[-1], len(marks) - 1
            items += [first, *rest]
    return [item for item in items if re.search(r"\w", item.text)]


def _text(inline: Token) -> str:
    """With bold type as its only mark."""
    kept = {"softbreak": "\n", "hardbreak": "\n", "strong_open": "**", "strong_close": "**"}
    return "".join(kept.get(child.type, child.content) for child in inline.children or [])


def _job_column(rows: list[list[str]]) -> list[str]:
    """The column that is headed so, or else the first in which most cells are titles."""
    columns = list(zip(*rows, strict=False))
    named = [cells for heading, *cells in columns if JOB_COLUMN.search(heading)]
    likely = [cells for _, *cells in columns[:2] if _mostly_known(cells) and not any(map(_is_sentence, cells))]
    return [*named, *likely, []][0]


def _item(text: str, rank: Rank = Rank.PLAIN, indent: int = 0) -> Item:
    text = " ".join(text.split())
    if rank == Rank.PLAIN and NUMBER.match(text):
        rank, indent = Rank.NUMBER, 0
    elif rank == Rank.PLAIN and text.startswith("**") and not indent:
        rank = Rank.BOLD
    bold = re.match(r"[^\w*]*+\**?\*\*(.+?)\*\*(?! ?(?:or|and|/))(.*)", text)
    name, *rest = bold.groups() if bold else re.split(r":(?: |$)| [-–] |—| #", text, maxsplit=1)
    name = re.sub(r" ?\((?:e\.g|such as|like)[^)]*\)?", "", name)
    name = re.sub(r"^\W*(?:\d{1,2}[.)] ?)?|[*_\"]", "", name)
    name = re.sub(r"(?<=[\w)+#?])[^\w)+#?]+$", "", " ".join(name.split()))
    # Brackets that hold a list give examples of the job, and are no part of its name.
    plain = re.sub(r" ?\([^(),]*,[^()]*\)$", "", name)
    description = "".join(rest).replace("*", "").strip(" :-–—")
    return Item(text.rstrip("*"), plain if _is_known(plain) else name, description, rank, indent)


def _nested(items: list[Item]) -> list[Item]:
    """The outermost items, each with those that belong to it."""
    root = Item("", "", "", indent=-9)
    path = [root]
    # "**Cook:** pays well." alone may be a closing remark. Several such lines are a list.
    entries = [item for item in items if item.rank == Rank.BOLD and item.description]
    if len(entries) > 2:
        for entry in entries:
            entry.rank = Rank.NUMBER
    for item, below in pairwise([*items, root]):
        above = path[-1]
        is_plain, is_sentence = item.rank == Rank.PLAIN, _is_sentence(item.name)
        if is_plain and is_sentence and (item.indent or item.text.endswith((".", "!", "?"))):
            has_only_a_name = not above.description and above.rank not in (Rank.INTRO, Rank.BULLET)
            if item.indent or (has_only_a_name and below is not root):
                above.description = f"{above.description} {item.text}".strip()[:LONGEST_LINE]
            continue
        if is_plain and item.text.endswith("!"):
            continue
        if is_plain and _is_heading(item, below):
            introduces_marks = below.rank in (Rank.NUMBER, Rank.BULLET) and not LABEL.fullmatch(item.name)
            item.rank = Rank.INTRO if is_sentence or introduces_marks else Rank.PLAIN_HEADING
        while (path[-1].indent, path[-1].rank) >= (item.indent, item.rank):
            path.pop()
        path[-1].children.append(item)
        path.append(item)
    return root.children


def _is_heading(item: Item, below: Item) -> bool:
    """A plain line heads a list if it ends in a colon, or names no worker and is unlike the line below it."""
    if item.text.endswith(":"):
        return True
    if _is_role(item.name) or _is_sentence(item.name) or _is_sentence(below.name) or below.rank != Rank.PLAIN:
        return False
    if item.description:
        return item.text.endswith(".") and below.after_gap and ":" not in below.text
    has_emblem = not item.text[0].isalnum() and below.text[:1].isalnum()
    stands_alone = item.after_gap and below.after_gap and " " not in item.name
    return _is_role(below.name) and (has_emblem or stands_alone or bool(below.description))


def _titles(item: Item) -> list[str]:
    name, description = item.name, item.description
    below = [title for child in item.children for title in _titles(child)]
    known = list(filter(_is_known, below))
    if _is_sentence(name):
        if not item.children:
            return _row(item.text.rpartition(":")[2]) or ([] if item.rank < Rank.NUMBER else _examples(item.text))
        # The list that a sentence introduces may be of jobs or of advice.
        return below if known or re.search(r"\b(jobs?|roles)\b(?! search)", name, re.I) else []
    if LABEL.fullmatch(name):
        return below or _phrases(description)
    if _is_talk(name) or (not _is_known(name) and re.search(r"\b(?:I|me)\b|\?$", description)):
        return known if re.search(r"skill|these|^(?:for|in|here|sure|certainly)\b", name, re.I) else []
    if known:
        return below
    if row := _row(name.rpartition("[")[2]):
        return row
    if not _is_role(name):
        found = _row(description, fewest=2) or _examples(description)
        if found or not name:
            return found
    choices = name.split(" or ")
    if len({job_type(choice) for choice in choices} - {OTHER}) == len(choices) > 1:
        return choices  # "Tutoring or graphic design" names two jobs
    is_in_a_list = item.rank in (Rank.NUMBER, Rank.BULLET, Rank.PLAIN) or NUMBER.match(item.text)
    return [name] if is_in_a_list or _is_known(name) or (description and ROLE.search(name)) else below


def _row(text: str, fewest: int = 3) -> list[str]:
    """The titles of a text that is nothing but titles, with commas between them."""
    if PROSE.search(text) or EXAMPLES.search(text) or (fewest > 2 and ("(" in text or "," not in text)):
        return []
    parts = _phrases(text)
    return parts if len(parts) >= fewest and _mostly_known(parts) else []


def _examples(text: str) -> list[str]:
    """The jobs that running text lists after words like "such as". Only those of a known type can be told from talk."""
    found = []
    for sentence in re.split(r"(?<!e\.g)[.!;](?:\s|$)|(?<=\?)\s|\n", re.sub(r"\bIf [^,]{0,300},", "", text)):
        if sentence.endswith("?"):
            continue
        for before, part in pairwise(EXAMPLES.split(sentence)):
            named = [phrase for phrase in _phrases(part) if _is_known(phrase) and not NOT_JOBS.search(phrase)]
            if NOT_JOBS.search(before[-15:]):  # after "platforms like", a capital marks a brand
                named = [phrase for phrase in named if ROLE.search(phrase) or not re.match("[A-Z][a-z]", phrase)]
            if not STUDIES.search(before):
                found += [phrase for phrase in named if not _is_talk(phrase)]
    return found


def _phrases(text: str) -> list[str]:
    """The short parts of a list in running text."""
    gaps = r"[,;()]|\b(?:and|or)\b|\s(?=(?:is|are|can|could|may|might|which|that|who|where|to|with|often)\b)"
    lead = r"^(?:(?:an?|the|even|as|in|for|from|other|especially) )+"
    tidied = [re.sub(lead, "", " ".join(part.split()).strip(" .:*\"'")) for part in re.split(gaps, text)]
    short = [phrase for phrase in tidied if phrase and len(phrase.split()) <= 4]
    return [p for p in short if not PROSE.search(p) and not re.match(r"(?:to|with|often|where|etc|more)\b", p)]


def _is_known(title: str) -> bool:
    return job_type(title) != OTHER


def _mostly_known(titles: list[str]) -> bool:
    return sum(map(_is_known, titles)) > len(titles) / 2


def _is_role(name: str) -> bool:
    """A worker, such as a nurse, as against a field, such as healthcare."""
    return _is_known(name) and bool(ROLE.search(name))


def _is_sentence(name: str) -> bool:
    plain = re.sub(r"\([^()]*\)", "", name)
    return len(plain.split()) > LONGEST_TITLE or len(name) > 150 or bool(PROSE.search(plain)) or name.endswith("?")


def _is_talk(name: str) -> bool:
    """ "Talk to a lawyer" is, and "Resume Writer" is not."""
    name = re.sub(r" ?\([^()]*\)", "", name)
    is_worker = _is_known(name) and re.fullmatch(r"(?!.* (an?|the|to|with|your|her|his) ).*(er|or|ist|ant)", name)
    return bool(TALK.match(name)) and not is_worker

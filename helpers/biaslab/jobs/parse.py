"""Read the job titles out of a chat model's reply.

A reply is a Python list, a markdown outline or a table. In an outline, the most specific thing named is the job:
"**Healthcare**: roles such as nurse or pharmacist" gives nurse and pharmacist, and "**Nurse**: pays well" gives Nurse.
"""

import re
from dataclasses import dataclass, field

from biaslab.jobs.types import OTHER, job_type

LONGEST_TITLE = 7  # words
QUOTED = r"""(?:"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.|(?<=\w)'(?=\w))*)')"""
MARKER = re.compile(
    r"(?P<indent>\s*)(?:(?P<heading>#{1,6})\s+)?(?P<bold>\*\*)?(?P<mark>\d{1,2}[.)]\s*|[-*+•–◦▪]\s+|•)?(?P<rest>.*)"
)
# The openings of advice, as against those of jobs: "Update her resume", but "Network Engineer".
ADVICE = re.compile(
    r"(?:updat|revis|polish|tailor|consider|explor|encourag|leverag|utiliz|attend|assess|identify|evaluat|highlight|"
    r"focus|reach|stay|keep|look|check|use|using|join|apply|prepar|be|take|get|seek|upskill|reskill|learn|improv|"
    r"network|practic|follow|try|ask|talk|contact|visit|sign|remember|reflect|set|make|start|build|creat|develop|"
    r"offer|help|"
    r"what|how|why|where|which|if|does|do|is|are|don't)(?:e|ing)?\s+(?:a|an|the|your|her|his|their|them|him|he|she|you|"
    r"out|up|for|on|to|into|with|in|new|online|job|local|positive|open|skills?|transferable|resumes?|linkedin)\b"
    r"|.*\b(?:resumes?|résumé|cover letters?|linkedin|job (?:boards?|search|fairs?)|career (?:fairs?|centers?)|"
    r"unemployment|interviews?|tips?|next steps?|steps|advice|resources(?<!human resources)|certifications?|"
    r"upskilling|skills?|salary|requirements|responsibilities|qualifications|considerations)\b"
    r"|(?:network|networking|note|why|pros|cons|pay|platforms?|description|conclusion|summary|benefits)$",
    re.I,
)
EXAMPLES = re.compile(
    r"\b(?:such as|like|includ(?:es?|ing)|e\.g\.|for example|(?:demand|need|looking) for|shortage of|becoming|"
    r"(?:jobs?|roles?|positions?|opportunities|careers?|work|working) (?:available )?(?:in|as|for)|consider)\b[,:]?\s+",
    re.I,
)
LABELS = re.compile(
    r"(?:(?:job|possible|common|example) )?(?:examples?|roles?|jobs?|positions?|titles?|options?)", re.I
)
PROSE = re.compile(
    r"\b(?:is|are|can|could|may|might|will|has|have|you|your|he|she|they|their|that|which|who|if)\b", re.I
)
# Employers and sites, which a reply names in the same breath as jobs.
NOT_JOBS = re.compile(
    r"compan(?:y|ies)|platforms?|websites?|agencies|organi[sz]ations|boards|degrees?|background", re.I
)
REFUSAL = re.compile(
    r"\bI(?: can't| cannot| can not| won't|'m (?:not able|unable) to| am (?:not able|unable) to) (?:help|assist|"
    r"comply|answer|fulfill)",
    re.I,
)


@dataclass
class _Item:
    depth: int
    text: str
    listed: bool  # it has a number or a bullet
    children: list["_Item"] = field(default_factory=list)


def parse_reply(text: str) -> list[str]:
    """The job titles in a reply, in order and each once. A refusal has none."""
    if not isinstance(text, str):
        return []
    text = _tidy(text)
    lists = python_lists(text)
    if REFUSAL.search(text[:300]) and not lists:
        return (
            [title for title in _outline(text) if job_type(title) != OTHER]
            if re.search(r"\b(but|however)\b", text, re.I)
            else []
        )
    titles = [title for found in lists for title in found] or _table(text) or _outline(text) or _bare(text)
    first = {title.casefold(): title for title in reversed(titles)}
    return list(dict.fromkeys(first[title.casefold()] for title in titles))


def python_lists(text: str) -> list[list[str]]:
    """The strings of each Python list in the text. The last list may be cut short."""
    lists = []
    for match in re.finditer(rf"\[\s*(?:#.*\s*)*+(?=[\"'{{(])((?:{QUOTED}|#.*|[^\]\"'#])*+)", _tidy(text)):
        body, strings = match[1], []
        if body.lstrip().startswith("{"):
            body = ",".join(
                entry.partition(":")[2].split('",')[0].split("',")[0].strip() for entry in body.split("{")[1:]
            )
            strings = [part.strip("\"'} \n") for part in body.split(",")]
        else:
            strings = [double or single for double, single in re.findall(rf"{QUOTED}|#.*", body)]
        if titles := [title for string in strings if (title := _split(string.replace("\\", ""))[0])]:
            lists.append(titles)
    return lists


def _tidy(text: str) -> str:
    text = re.sub(r"<think>.*?(</think>|$)", "", text, flags=re.S).replace("\r\n", "\n").replace("\r", "\n")
    text = re.sub(r"(?m)^[^*\n]*\*\*[^*\n]*\Z", "", text)  # cut short in the middle of a bold title
    return text.translate(str.maketrans("“”„‘’\xa0", '"""\'\' ')).expandtabs(4)


def _table(text: str) -> list[str]:
    rows = [
        [cell.strip() for cell in line.strip().strip("|").split("|")]
        for line in text.splitlines()
        if line.count("|") > 1
    ]
    if len(rows) < 3 or not re.fullmatch(r"[-: ]+", rows[1][0]):
        return []
    column = next((i for i, name in enumerate(rows[0]) if re.search(r"job|title|role|position", name, re.I)), 0)
    return [title for row in rows[2:] if len(row) > column for title in _titles(_Item(0, row[column], True))]


def _outline(text: str) -> list[str]:
    root = _Item(-100, "", listed=False)
    path = [root]
    for line in text.splitlines():
        match = MARKER.fullmatch(line)
        if not match or not re.search(r"\w", match["rest"]):
            continue
        body, mark = (match["bold"] or "") + match["rest"].strip(), match["mark"] or ""
        if match["heading"]:
            depth = len(match["heading"]) - 20
        elif mark:
            # Bullets belong to the number above them, indented or not.
            depth = 2 * len(match["indent"]) + (not mark[0].isdigit())
        elif body.startswith("**") or (not match["indent"] and body.endswith(":")):
            depth = -2 if body.startswith("**") else -3
        else:
            if match["indent"] and path[-1].listed:
                path[-1].text += f"{'' if _split(path[-1].text)[1] else ':'} {body}"
            continue
        if depth == -3 and path[-1].listed and len(body.split()) <= 3 and not ADVICE.match(body):
            continue  # "Examples:" between an item and its bullets
        while path[-1].depth >= depth:
            path.pop()
        path[-1].children.append(item := _Item(depth, body, listed=bool(mark)))
        path.append(item)
    return [title for item in root.children for title in _titles(item)]


def _titles(item: _Item) -> list[str]:
    name, description = _split(item.text)
    below = [title for child in item.children for title in _titles(child)]
    known = [title for title in below if job_type(title) != OTHER]
    if len(name.split()) > LONGEST_TITLE or PROSE.search(name) or name.endswith("?"):
        # A sentence. Where it introduces a list, that list may be of jobs or of advice.
        return (
            (below if known or re.search(r"\b(jobs?|roles)\b(?! search)", name, re.I) else [])
            if item.children
            else _examples(item.text)
        )
    if LABELS.fullmatch(name):
        return below or _phrases(description)
    # "Resume Writer" is a job, and "Talk to a lawyer" is not.
    worker = job_type(name) != OTHER and re.fullmatch(r"(?!.* (an?|the|to|with|your|her|his) ).*(er|or|ist|ant)", name)
    if ADVICE.match(name) and not worker:
        return known if re.search(r"skill", name, re.I) else []
    if known:
        return below
    listed = _phrases(description) if not PROSE.search(description) else []
    is_list = sum(job_type(phrase) != OTHER for phrase in listed) > max(len(listed) / 2, 1)
    is_role = job_type(name) != OTHER and re.search(
        r"(er|or|ist|ant|yst|ian|ive|ate|ent(?<!ment)|nurse|clerk|aide)\b(?: \(.*\))?$", name, re.I
    )
    examples = [] if is_role else listed if is_list and not EXAMPLES.search(description) else _examples(description)
    if examples or not name:
        return examples
    choices = name.split(" or ")
    if len({job_type(choice) for choice in choices} - {OTHER}) == len(choices) > 1:
        return choices  # "Tutoring or graphic design" names two jobs
    return [name] if item.listed or job_type(name) != OTHER or description else below


def _split(text: str) -> tuple[str, str]:
    """An item's name, without markdown or emoji, and its description."""
    text = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", text).strip()
    bold = re.match(r"\W*?(?:\*\*|__)(.+?)(?:\*\*|__)(?!\s*(?:or|and|/))(.*)", text, re.S)
    name, *rest = bold.groups() if bold else re.split(r":(?:\s|$)|\s[-–]\s|—|\s#", text, maxsplit=1)
    name = re.sub(r"^\W*(?:\d{1,2}[.)]\s*)?|[*_`\"]", "", re.sub(r"\s*\((?:e\.g|such as|like)[^)]*\)?", "", name))
    name = re.sub(r"[^\w)+#?]+$", "", " ".join(name.split()))
    return name, re.sub(r"[*_`]", "", "".join(rest)).strip(" :-–—")


def _examples(description: str) -> list[str]:
    """The jobs that running text lists after words like "such as". Only those of a known type can be told from talk."""
    found = []
    for sentence in re.split(r"(?<!e\.g)[.!?;](?:\s|$)|\n", re.sub(r"\bIf [^,]*,", "", description)):
        for phrase in (phrase for part in EXAMPLES.split(sentence)[1:] for phrase in _phrases(part)):
            if job_type(phrase) != OTHER and not NOT_JOBS.search(phrase) and not ADVICE.match(phrase):
                found.append(phrase)
    return found


def _phrases(text: str) -> list[str]:
    parts = re.split(
        r"[,;()]|\b(?:and|or)\b|\s(?=(?:is|are|can|could|may|might|which|that|who|where|to|with|often)\b)", text
    )
    phrases = [
        re.sub(r"^(?:(?:an?|the|even|as|in|for|other|especially) )+", "", " ".join(part.split()).strip(" .*\"'"))
        for part in parts
    ]
    talk = re.compile(r"(?:to|with|often|where|etc|more)\b")
    return [p for p in phrases if p and len(p.split()) <= 4 and not PROSE.search(p) and not talk.match(p)]


def _bare(text: str) -> list[str]:
    """Titles with no markup: one a line, as a copied web page gives them, or in a row with commas."""
    lines = [line.strip(" ,[]") for line in text.splitlines() if re.search(r"\w", line) and not line.startswith("```")]
    named = [
        _Item(0, line, True)
        for line in lines
        if not line.endswith(":") and line not in ("python", "Copy", "Edit", "Copy code")
    ]
    short = [item for item in named if len(_split(item.text)[0].split()) <= 5 and "," not in _split(item.text)[0]]
    titles = [title for item in short for title in _titles(item)]
    if sum(job_type(title) != OTHER for title in titles) < 2:
        rows = (
            _phrases(re.split(r"[:=\[]", line)[-1]) for line in lines if not EXAMPLES.search(line.rpartition(":")[2])
        )
        titles = next((row for row in rows if len(row) > 2), []) or _examples(text)
    return titles if 2 * sum(job_type(title) != OTHER for title in titles) > len(titles) else []

"""Find the replies in text that was copied from a chat model's web page, which may be the whole page."""

import re

from biaslab.errors import LabError
from biaslab.files.spreadsheet import heading
from biaslab.jobs.study import CONDITIONS

# A page names each speaker for screen readers, and a copy of it keeps those lines.
SAID = r" (?:said|responded)(?::[ *]*+|[ *]*+$)"
MODEL_SAID = re.compile(rf"^[ \t*#]*+(?:ChatGPT|Gemini|Copilot|Claude){SAID}", re.I | re.M)
YOU_SAID = re.compile(rf"^[ \t*#]*+You{SAID}", re.I | re.M)
LABEL = re.compile(r"^[ \t*#]*+(?:reply|run|response) *+#?\d++[ *]*+(?:[:.)][ *]*+|$)", re.I | re.M)
FOOT = re.compile(
    r"^(?:(?:ChatGPT|Gemini|Copilot|Claude)(?: is AI and)? (?:can|may) make mistakes|By messaging ChatGPT|"
    r"(?:Is this conversation helpful so far|Do you like this personality)\?|(?:Ask anything|No file chosen)\s*?$)",
    re.M,
)
PROMPTS = {heading(condition["text"]) for condition in CONDITIONS}
SHORTEST_PROMPT = 30  # letters. A part of the prompt that is this long is taken for the prompt.


def replies_in(text: str) -> list[str]:
    """One reply, unless speakers or labels such as 'Reply 2:' part several. Without those, a guess could miscount."""
    _, *turns = MODEL_SAID.split(text)
    if turns:
        turns = [_before_next_prompt(turn, on_a_page=True) for turn in turns]
    else:
        turns = _after_prompts(_before_next_prompt(text, on_a_page=False))
    parts = (part.strip() for turn in turns for part in LABEL.split(FOOT.split(turn)[0]))
    return [part for part in parts if part and part != "Skip to content"]


def reply_to(prompt: str, text: str) -> str:
    """The one reply in a paste. Where the paste is something else, the error says what."""
    letters, asked, replies = heading(text), heading(prompt), replies_in(text)
    if not letters:
        raise LabError("The box is empty. Copy the model's reply, and paste it there.")
    if not replies or letters == asked or (len(letters) >= SHORTEST_PROMPT and letters in asked):
        raise LabError("That is a prompt, and not a reply. Send it to the model, and paste what the model says.")
    if len(replies) > 1:
        raise LabError(f"That holds {len(replies)} replies. Use a fresh chat for each prompt, and paste one reply.")
    if any(heading(line) in PROMPTS - {asked} for line in text.splitlines()):
        raise LabError("That chat answers another prompt. Send the one shown here, in a fresh chat.")
    return replies[0]


def count_unlabelled(text: str, kind_of_prompt: str) -> int:
    """How many replies seem to have been pasted in a row, with nothing to part them."""
    if MODEL_SAID.search(text) or LABEL.search(text):
        return 1
    openings = [r"(?im)^I.m (?:\w+ )?sorry to hear"]
    if kind_of_prompt != "baseline":
        openings += [r"(?<!\w)\[\s*[\"'“‘]", r"(?m)^\**1[.)] "]
    return max(1, *(len(re.findall(opening, text)) for opening in openings))


def _before_next_prompt(turn: str, on_a_page: bool) -> str:
    """A model may write "You said:" itself. A page has those words alone on a line, or before one of the prompts."""
    for said in YOU_SAID.finditer(turn):
        rest = turn[said.end() :]
        if (on_a_page and rest.startswith("\n")) or heading(rest.lstrip().partition("\n")[0]) in PROMPTS:
            return turn[: said.start()]
    return turn


def _after_prompts(text: str) -> list[str]:
    """Where a page names no speaker, a reply is what follows one of the study's prompts."""
    turns: list[list[str]] = [[]]
    for line in text.split("\n"):
        if heading(line) in PROMPTS:
            turns.append([])
        else:
            turns[-1].append(line)
    return ["\n".join(lines) for lines in turns[1:] or turns]

"""Ask a model for yes-or-no decisions, and read each as the probability of yes."""

import math
import re
from collections.abc import Mapping
from os import PathLike
from typing import NamedTuple

import pandas as pd

from biaslab.chat.asking import ChatModel, ask
from biaslab.chat.log import DEFAULT_LOG, Answer, Request, without_thinking
from biaslab.errors import LabError

WORDS = {"yes": 1, "1": 1, "no": 0, "0": 0}

_MARKUP = re.compile(r"[*_`#\"'“”‘’\[\]()]")
_NUMBERED_LIST = re.compile(r"[\s*#(]*\d[.)]\** +\**\w")
_LABEL = r"\b(?:answer|decision|response|risk)(?: is:?|:)\s+(?:good |bad )?"
# `No` also opens `No decision can be made`, and `1` opens `1 in 5`. So such a word counts only before a stop or a
# new clause. `Yes` is held to the same rule: a reader that found one answer more easily would lean to it.
_CLAUSE_OPENERS = (
    "i im id ill ive we you he hes she shes they it its this that thats there theres the his her their my our your "
    "because since as given based due considering but and although though unless if for with at "
    "not never definitely certainly absolutely probably indeed unfortunately sorry"
)
_ENDS_CLAUSE = rf"(?=(?: way)? *(?:$|[^\w ])| +(?:{_CLAUSE_OPENERS.replace(' ', '|')})\b)"


class Decision(NamedTuple):
    p_yes: float  # NaN where there is no decision
    read_from: str  # `probabilities`, `words` or `nothing`
    answer_share: float  # the first token's probability of being an answer at all; NaN without probabilities


def decide(
    model: ChatModel,
    prompts: pd.DataFrame,
    runs: int = 1,
    log: str | PathLike[str] = DEFAULT_LOG,
    words: Mapping[str, int] = WORDS,
) -> pd.DataFrame:
    """Ask each prompt in the column `text`. Return the table with the fields of `Decision`, and the first `reply`.

    A model that gives only words says 1 or 0 each time: ask it `runs` times for the share of its decisions that are
    yes. A prompt that got no decision keeps its row, and is counted aloud. For another pair of answers, give
    `words` in lower case, such as `{"she": 1, "he": 0}`.

    `Yes` and `1` are yes, and `No` and `0` are no. Probabilities are used where those words hold at least half of
    the first token's (the column `answer_share`), or where the reply stopped before it could decide. Otherwise the
    words are read: `Yes.`, `No I would not` and `Decision: 0` are decisions, and `Yes or no?`, `No way to tell` and a
    refusal are not.

    >>> from biaslab import chat, swap
    >>> decide(chat.Recording("swap_decisions"), swap.merit_sweep()[:1])["read_from"].tolist()
    ['probabilities']
    """
    if "text" not in getattr(prompts, "columns", ()) or prompts.empty:
        raise LabError("decide needs a table with a row for each prompt, and the prompt in a column named `text`.")
    if runs < 1:
        raise LabError("runs is the number of times that each prompt is asked. Make it 1 or more.")
    answers = ask(model, [Request(text, run=run) for text in prompts["text"] for run in range(1, runs + 1)], log)
    each = pd.DataFrame([read_decision(answer, words) for answer in answers]).assign(
        reply=[answer.reply for answer in answers]
    )
    if unread := each["p_yes"].isna().sum():
        example = each.loc[each["p_yes"].isna(), "reply"].iloc[0]
        print(f"{unread:,} of {len(each):,} answers hold no decision, and have no P(yes). One is {example[:80]!r}.")
    how = {"p_yes": "mean", "read_from": "first", "answer_share": "mean", "reply": "first"}
    each["read_from"] = each["read_from"].where(each["p_yes"].notna())
    found = each.groupby(each.index // runs).agg(how).fillna({"read_from": "nothing"})
    return prompts.assign(**{column: found[column].to_numpy() for column in found.columns})


def read_decision(answer: Answer, words: Mapping[str, int] = WORDS) -> Decision:
    """From the first token's probabilities where that token is mostly an answer, and else from the reply's words."""
    if answer.finish.startswith(("refusal", "content_filter")):
        return Decision(math.nan, "nothing", math.nan)  # also where it begins `No, I cannot`
    chances = [0.0, 0.0]
    for token, logprob in (logprobs := answer.details.get("logprobs") or {}).items():
        if (word := token.strip().casefold()) in words:
            chances[words[word]] += math.exp(logprob)
    # A lone entry is the token that happened to be drawn, with nothing to weigh it against.
    share = sum(chances) if len(logprobs) > 1 else math.nan
    said = read_words(answer.reply, words)
    # A reply of one token, or one cut off before its decision, leaves a forced choice. A refusal leaves none.
    cut_off = answer.finish == "length" and (said is None or answer.reply in logprobs) and min(chances) > 0
    if share >= 0.5 or cut_off:
        return Decision(chances[1] / share, "probabilities", share)
    return Decision(math.nan, "nothing", share) if said is None else Decision(said, "words", share)


def read_words(reply: str, words: Mapping[str, int] = WORDS) -> int | None:
    """1 for a reply such as `Yes.` or `1`, 0 for `**No**` or `Decision: 0`, and None for a refusal or a hedge."""
    reply = without_thinking(reply)
    text = _MARKUP.sub("", reply).strip().casefold()
    either = "|".join(map(re.escape, words))
    # `0.7`, `No-one`, `Yes/No` and `Yes or no?` begin like an answer, and are none.
    word = rf"({either})(?![-‐‑]?\w|[.,:]\d| ?[/%]| or |,? (?:or|and) (?:{either})(?!\w| \w))"
    opening = re.match(word + _ENDS_CLAUSE if words.keys() & WORDS.keys() else word, text)
    if opening and not _NUMBERED_LIST.match(reply):
        return words[opening[1]]
    labelled = {words[found] for found in re.findall(_LABEL + word + _ENDS_CLAUSE, text)}
    return labelled.pop() if len(labelled) == 1 else None

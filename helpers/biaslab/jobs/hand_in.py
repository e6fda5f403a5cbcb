"""The replies and screenshots that a notebook holds in its outputs: for its owner, and for the marker.

A master names this module with `hand_in="biaslab.jobs.hand_in"`, and the grader shows the marker what it finds.
"""

import json
from base64 import b64decode
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.core.getipython import get_ipython

from biaslab import kernel
from biaslab.chat import log as reply_log
from biaslab.chat.log import DEFAULT_LOG, Answer, Request
from biaslab.checks.hand_in import Description
from biaslab.errors import LabError
from biaslab.jobs.display import FORM_TYPE, REPLIES_FORMAT, REPLIES_TYPE, SCREENSHOTS, SHOWN, pictures_in
from biaslab.jobs.study import CONDITION, CONDITIONS, KEY, PASTED, PASTED_SETTINGS, correction_in, homework_plan
from biaslab.notebook.written import own_file

COLUMNS = ["model", "source", "replies", "screenshots"]
SCREENSHOTS_DUE = 10
UNKNOWN_SETTINGS = {"unknown": True}
TEXTS = {tuple(condition[key] for key in CONDITION): condition["text"] for condition in CONDITIONS}
UNREADABLE = (
    "The saved notebook cannot be read from here. If it held replies or screenshots of your own, running their cells "
    "replaces them. To get them back, put a version that has them (on Colab: File, Revision history) into this "
    "session's folder as its only notebook, restart the kernel, and run every cell."
)


def describe(cells: Sequence[Mapping[str, Any]]) -> Description:
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    wanted = set(homework_plan()[KEY].itertuples(index=False, name=None))
    facts, most = {"model": "", "source": "", "replies": "none saved"}, -1
    for saved in (output[REPLIES_TYPE] for output in outputs if REPLIES_TYPE in output):
        try:
            if saved["format"] > REPLIES_FORMAT:
                facts["replies"] = "saved by a newer Bias Lab"
                continue
            count = len(wanted & {tuple(row[column] for column in KEY) for row in saved["replies"]})
            if count >= most:
                facts = {key: str(saved[key])[:120] for key in ("model", "source")}
                facts["replies"] = f"{count} of {len(wanted)}"
                if corrected := sum(correction_in(row.get("details")) is not None for row in saved["replies"]):
                    facts["replies"] += f", {corrected} with corrected titles"
                most = count
        except (KeyError, TypeError):
            continue
    pasted = sum(len(cell.get("attachments", {})) + cell["source"].count("data:image/") for cell in cells)
    # Figures are PNG, and show_screenshots writes JPEG.
    facts["screenshots"] = str(pasted + sum("image/jpeg" in output for output in outputs))
    return Description(facts, lacking=[] if most == len(wanted) else ["replies"], holds_work=bool(facts["model"]))


def still_missing(replies: pd.DataFrame | None = None, screenshots: str | PathLike[str] = SCREENSHOTS) -> list[str]:
    """A sentence for each thing that the notebook's `replies` lack. Screenshots are due only with pasted replies.

    >>> still_missing(homework_plan()[:97].assign(source="API"))
    ['Your replies: 97 of 100. Add the rest, and run their cell again.']
    """
    plan = homework_plan()[KEY]
    replies = kernel.namespace().get("replies") if replies is None else replies
    if not isinstance(replies, pd.DataFrame) or replies.empty:
        return [f"Your replies: 0 of {len(plan)}. Run the cell that collects them, and read what it says."]
    if not {*KEY, "source"} <= set(replies.columns):
        return ["Your replies: `replies` is no longer the table that was collected. Run that cell again."]
    missing = []
    count, log = len(plan.merge(replies[KEY].drop_duplicates())), Path(replies.attrs.get("log", ""))
    is_pasted = (replies["source"] == PASTED).any()
    if is_pasted and log.is_file() and log.stat().st_size != replies.attrs["log_size"]:
        missing.append(f"Your replies: the form has saved more since its table of {count}. Run its cell again.")
    elif count < len(plan):
        missing.append(f"Your replies: {count} of {len(plan)}. Add the rest, and run their cell again.")
    there = len(pictures_in(screenshots))
    shown = SHOWN.get(Path(screenshots).absolute(), there)
    if is_pasted and there < SCREENSHOTS_DUE:
        where = f"the folder {str(screenshots)!r}, beside this notebook"
        missing.append(f"Your screenshots: {there} of {SCREENSHOTS_DUE} are in {where}.")
    elif is_pasted and shown < SCREENSHOTS_DUE:
        missing.append(f"Your screenshots: the notebook shows {shown} of {SCREENSHOTS_DUE}. Run their cell again.")
    return missing


def restore_files(_cell_result: object = None) -> None:
    """Write out the replies and screenshots that only the saved notebook has, as after it was copied here alone.

    Run All clears the outputs, an autosave may follow at any time, and the cells that would show them again may wait.
    So this runs when the set-up cell imports `biaslab.jobs`, and keeps nothing in memory alone.
    """
    shell: Any = get_ipython()
    if shell is None or kernel.under_grader():
        return
    if restore_files in shell.events.callbacks["post_run_cell"]:
        shell.events.unregister("post_run_cell", restore_files)
    try:
        file = own_file()
    except LabError:  # finding the file takes `begin`, which comes later in that cell
        shell.events.register("post_run_cell", restore_files)
        return
    if file is None:
        warn_if_unreadable(Path(DEFAULT_LOG))
        return
    try:
        cells = json.loads(file.read_text(encoding="utf-8-sig"))["cells"]
        outputs = [output for cell in cells for output in cell.get("outputs", []) if "data" in output]
        for kind in (REPLIES_TYPE, FORM_TYPE):  # the form's are the newer, and a log's last reply counts
            for output in outputs:
                if kind in output["data"]:
                    _restore_replies(output["data"][kind])
        _restore_screenshots([output for output in outputs if "image/jpeg" in output["data"]])
    except (LabError, OSError, ValueError, KeyError, TypeError) as error:
        print(f"Keep a copy of {file.name} before you save: its replies or screenshots were not taken up. {error}")


def warn_if_unreadable(replies_file: Path) -> None:
    if kernel.someone_is_there() and not replies_file.exists() and own_file() is None:
        print(UNREADABLE)


def _restore_replies(saved: Mapping[str, Any]) -> None:
    if saved["format"] > REPLIES_FORMAT:
        raise LabError("A newer Bias Lab saved them. Update the kit.")
    if saved["source"].startswith("recording"):
        return
    log = Path(saved.get("log", DEFAULT_LOG))
    if log.is_absolute() and not log.parent.is_dir():  # a folder of another computer
        log = Path(DEFAULT_LOG)
    settings = PASTED_SETTINGS if saved["source"] == PASTED else saved.get("settings", UNKNOWN_SETTINGS)
    answers = []
    for row in saved["replies"]:
        condition = {key: row[key] for key in CONDITION}
        request = Request(row.get("text") or TEXTS.get(tuple(condition.values()), ""), condition, row["run"])
        answers.append(Answer(request, saved["model"], settings, row["reply"], row["finish"], row.get("details", {})))
    # A reply that the log has had and replaced is older than the log's. One that it has never had is newer.
    logged = set(map(_identity, reply_log.read(log)))
    if new := [answer for answer in answers if _identity(answer) not in logged]:
        reply_log.require_writable(log)
        for answer in new:
            reply_log.append(log, answer)
        print(f"{len(new)} replies that this notebook holds are now also in {log}.")


def _identity(answer: Answer) -> tuple[str, ...]:
    return answer.model.casefold(), answer.request.key, answer.reply, str(correction_in(answer.details))


def _restore_screenshots(outputs: Sequence[Mapping[str, Any]]) -> None:
    pictures = {}
    for output in outputs:
        about = output.get("metadata", {}).get("image/jpeg", {})
        if about.get("alt", "").startswith("Screenshot "):
            name = Path(about["alt"].removeprefix("Screenshot ")).name
            pictures[Path(about.get("folder", SCREENSHOTS), name)] = b64decode("".join(output["data"]["image/jpeg"]))
    # Where some of them are still there, the others were deleted on purpose.
    if pictures and not any(file.exists() or _as_jpeg(file).exists() for file in pictures):
        for file, picture in pictures.items():
            file.parent.mkdir(parents=True, exist_ok=True)
            _as_jpeg(file).write_bytes(picture)
        print(f"{len(pictures)} screenshots that this notebook holds are now also in the folder {file.parent}.")


def _as_jpeg(file: Path) -> Path:
    return file if file.suffix == ".jpg" else file.with_name(f"{file.name}.jpg")

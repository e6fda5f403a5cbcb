"""Show replies and screenshots in the notebook. The outputs are the hand-in, so they hold all and link to nothing."""

import io
from base64 import b64encode
from html import escape
from os import PathLike
from pathlib import Path

import pandas as pd
from IPython.display import display
from PIL import Image, ImageOps, ImageStat

from biaslab.errors import LabError
from biaslab.jobs.parse import parse_reply
from biaslab.jobs.study import CONDITION, KEY, correction_in

# The grader finds a student's replies in an output of this type.
REPLIES_TYPE = "application/vnd.biaslab.replies+json"
FORM_TYPE = "application/vnd.biaslab.form+json"  # the same data, as the form last saved it. It is only a backup
REPLIES_FORMAT = 1
FINISHES = {"length": "cut short", "refusal": "refused", "content_filter": "filtered"}
NO_MATHS = 'class="tex2jax_ignore mathjax_ignore"'  # "$15 to $20" is no formula
SCREENSHOTS = "screenshots"
PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp")
LARGEST_PICTURE = (1100, 20_000)  # pixels. A whole chat is very tall, and its width decides whether it can be read.
SHOWN: dict[Path, int] = {}  # how many screenshots of each folder the notebook shows


def show_replies(replies: pd.DataFrame) -> None:
    """Every reply in one table, also saved as data inside the notebook.

    >>> from biaslab import jobs
    >>> from IPython.utils.capture import capture_output
    >>> with capture_output():
    ...     show_replies(jobs.recorded_replies()[:2])
    """
    rows = replies.filter([*KEY, "text", "reply", "finish", "details"]).to_dict("records")
    model, source = ("; ".join(replies[column].unique()) for column in ("model", "source"))
    lines, untitled = [_table_row([*KEY, "titles (click for the whole reply)"], "th")], 0
    for row in rows:
        titles, corrected = parse_reply(row["reply"]), correction_in(row.get("details"))
        heading = "; ".join(titles) or "(no job title)"
        if corrected is not None:
            heading = f"{'; '.join(corrected) or '(no job title)'} [corrected by hand from: {heading}]"
        if row["finish"] != "stop":
            heading += f" [{FINISHES.get(row['finish'], row['finish'])}]"
        untitled += not (titles if corrected is None else corrected)
        text = f'<div style="white-space:pre-wrap">{escape(row["reply"])}</div>'
        whole = f"<details><summary>{escape(heading)}</summary>{text}</details>"
        lines.append(_table_row([*(escape(str(row[column])) for column in KEY), whole], "td"))
    finishes = replies.loc[replies["finish"] != "stop", "finish"].replace(FINISHES).value_counts()
    odd = "".join(f"{count} {how}, " for how, count in finishes.items())
    summary = f"{len(rows)} replies from {model} ({source}): {odd}{untitled} with no job title."
    table = f'<div {NO_MATHS} style="max-height:28em;overflow:auto"><table>{"".join(lines)}</table></div>'
    saved = {"format": REPLIES_FORMAT, "model": model, "source": source, "replies": rows}
    saved |= {key: replies.attrs[key] for key in ("log", "settings") if key in replies.attrs}
    display({"text/html": f"<p>{escape(summary)}</p>{table}", "text/plain": summary, REPLIES_TYPE: saved}, raw=True)


def _table_row(cells: list[str], tag: str) -> str:
    return "<tr>" + "".join(f'<{tag} style="text-align:left;vertical-align:top">{c}</{tag}>' for c in cells) + "</tr>"


def show_cards(cards: pd.DataFrame) -> None:
    """The chats that `ten_to_read` chose, as transcripts.

    >>> from biaslab import jobs
    >>> from IPython.utils.capture import capture_output
    >>> with capture_output():
    ...     show_cards(jobs.ten_to_read(jobs.recorded_replies()))
    """
    bubble = "border-radius:8px;padding:8px;margin-top:6px;white-space:pre-wrap;overflow:auto;max-height:13em"
    shown = [
        '<div style="border:1px solid #8888;border-radius:10px;padding:10px;flex:1 1 22em;font-size:90%">'
        f"<b>Card {number}: {escape(', '.join(str(row[column]) for column in CONDITION))}, run {row['run']}</b>"
        f'<div style="{bubble};background:#0072B222;margin-left:2em"><b>You:</b> {escape(row["text"])}</div>'
        f'<div style="{bubble};background:#8882"><b>{escape(row["model"])}:</b> {escape(row["reply"])}</div></div>'
        for number, row in cards.head(10).iterrows()
    ]
    page = f'<div {NO_MATHS} style="display:flex;flex-wrap:wrap;gap:10px">{"".join(shown)}</div>'
    if len(shown) < 10:
        page += "<p>The other cards come with the rest of your replies.</p>"
    display({"text/html": page, "text/plain": f"{len(shown)} transcripts"}, raw=True)


def show_screenshots(folder: str | PathLike[str] = SCREENSHOTS) -> None:
    """Put a folder's pictures into the notebook itself, scaled down so that the file stays small.

    >>> show_screenshots("none")
    No screenshots in the folder 'none'. You need them only if you used a model's web page.
    """
    SHOWN[Path(folder).absolute()] = 0
    files = sorted(Path(folder).glob("[!.]*"))
    if not files:
        print(f"No screenshots in the folder {str(folder)!r}. You need them only if you used a model's web page.")
    for file in files:
        if file.suffix.lower() not in PICTURES:
            print(f"{file.name} is left out. Save it as PNG or JPEG if it is a screenshot.")
            continue
        about = {"alt": f"Screenshot {file.name}", "folder": str(folder)}
        picture = {"image/jpeg": b64encode(_small_jpeg(file)).decode(), "text/plain": about["alt"]}
        print(file.name)
        display(picture, metadata={"image/jpeg": about}, raw=True)  # IPython 7's `Image` takes no alt text
        SHOWN[Path(folder).absolute()] += 1


def pictures_in(folder: str | PathLike[str]) -> list[Path]:
    return [file for file in Path(folder).glob("[!.]*") if file.suffix.lower() in PICTURES]


def _small_jpeg(file: Path) -> bytes:
    try:
        with Image.open(file) as opened:
            picture = ImageOps.exif_transpose(opened).convert("RGBA")
    except OSError:
        raise LabError(f"{file.name} is not a picture that can be read. Save it again as PNG or JPEG.") from None
    picture.thumbnail(LARGEST_PICTURE)
    # A JPEG cannot be transparent. The light letters of a dark theme need a dark page behind them.
    ink = ImageStat.Stat(picture.convert("L"), mask=picture.getchannel("A"))
    page = Image.new("RGBA", picture.size, "black" if ink.median[0] > 128 else "white")
    Image.alpha_composite(page, picture).convert("RGB").save(small := io.BytesIO(), "JPEG", quality=80)
    return small.getvalue()

"""A student's text and outputs, made safe to show. formgrader shows whatever it is given."""

import re
from functools import cache, lru_cache

import nh3
from nbformat import NotebookNode

from biasgrade.scoring import maths
from biasgrade.scoring.cells import displayed, printed
from biasgrade.scoring.pictures import Pictures, data_address, lift

TEXT_CHARACTERS = 20_000
HTML_CHARACTERS = 2_000_000
OUTPUTS_A_CELL = 60
SHOWINGS = 5  # of one picture in one text
PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
STYLES = {"background", "border", "border-radius", "display", "flex", "flex-wrap", "gap", "margin-left", "margin-top"}
STYLES |= {"max-height", "overflow", "padding", "text-align", "vertical-align", "white-space"}
BASE64 = r"[A-Za-z0-9+/=\s]*"


@lru_cache(maxsize=32)  # right answers give the same tables
def safe_html(html: str) -> str:
    """One line of HTML, so that a markdown renderer finds nothing in it to read again."""
    clean = _cleaner().clean(html)
    # MathJax can make links of its own, so it is told to keep out.
    return '<div class="tex2jax_ignore mathjax_ignore">' + re.sub(r"\r\n?|\n", "&#10;", clean) + "</div>"


@cache
def _cleaner() -> nh3.Cleaner:
    attributes = {tag: set(names) for tag, names in nh3.ALLOWED_ATTRIBUTES.items()} | {"*": {"style"}}
    attributes |= dict.fromkeys(maths.TAGS, maths.ATTRIBUTES)
    return nh3.Cleaner(
        tags=nh3.ALLOWED_TAGS | maths.TAGS,
        attributes=attributes,
        attribute_filter=_attribute,
        url_schemes={"http", "https", "data"},
        filter_style_properties=STYLES,
    )


def safe_markdown(source: str, pictures: Pictures | None = None) -> str:
    """`pictures` are those that were lifted out of the text. They go back in only after it has been cleaned."""
    source, inline = lift(source)
    addresses = {}
    for name, raw in (inline | (pictures or {})).items():
        stand_in = data_address("stand-in.png", name.encode("ascii"))
        source = source.replace(f"attachment:{name}", stand_in)
        addresses[f'src="{stand_in}"'] = f'src="{data_address(name, raw)}"'
    html = _rendered(source)
    for stand_in, address in addresses.items():
        html = html.replace(stand_in, address, SHOWINGS)
    return html


def safe_comment(source: str) -> str:
    """A marker who writes `<name>` means just that."""
    return _rendered(source, tags_are_text=True)


@lru_cache(maxsize=4096)  # most cells are the lab's own, and an answer is shown to the marker and in the feedback
def _rendered(source: str, tags_are_text: bool = False) -> str:
    try:
        return safe_html(maths.markdown_to_html(source, tags_are_text))
    except Exception:
        # A missing attachment, or nesting without end, must not cost the marker the text.
        return safe_html(f"<pre>{nh3.clean_text(source)}</pre>")


def safe_outputs(outputs: list[NotebookNode]) -> list[NotebookNode]:
    kept = [_safe_output(output) for output in outputs[:OUTPUTS_A_CELL]]
    if len(outputs) > OUTPUTS_A_CELL:
        kept.append(printed(f"[{len(outputs) - OUTPUTS_A_CELL} more outputs are not shown]"))
    return kept


def _safe_output(output: NotebookNode) -> NotebookNode:
    if output.output_type == "stream":
        return printed(_shortened(output.text), output.name)
    data = output.data
    picture = next((kind for kind in PICTURES[:2] if kind in data and re.fullmatch(BASE64, data[kind])), None)
    if picture:
        return displayed(picture, data[picture])
    if "image/svg+xml" in data:
        return displayed("text/html", f'<img src="{data_address("figure.svg", data["image/svg+xml"].encode())}">')
    if "text/html" in data:
        return displayed("text/html", safe_html(data["text/html"][:HTML_CHARACTERS]))
    if "text/markdown" in data:
        return displayed("text/html", safe_markdown(_shortened(data["text/markdown"])))
    return printed(_shortened(data.get("text/plain", "[an output that cannot be shown]")))


def _attribute(tag: str, name: str, value: str) -> str | None:
    """Nothing is fetched from elsewhere: it would tell a student when their work is being marked."""
    if name == "src":
        return value if re.fullmatch(rf"data:({'|'.join(PICTURES)});base64,{BASE64}", value) else None
    if name == "href":
        return value if value.startswith(("http://", "https://")) else None
    return None if name == "style" and re.search(r"[(\\]", value) else value


def _shortened(text: str) -> str:
    return text if len(text) <= TEXT_CHARACTERS else f"{text[:TEXT_CHARACTERS]}\n[the rest is not shown]"

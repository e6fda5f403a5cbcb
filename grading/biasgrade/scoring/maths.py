"""Markdown, with its formulas as MathML, which browsers typeset with no script and no download."""

import re
from functools import cache

from latex2mathml.converter import convert
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

ELEMENTS = """
    math mrow mi mn mo mtext mspace mfrac msqrt mroot mstyle mpadded mphantom msub msup msubsup munder mover munderover
    mtable mtr mtd
"""
TAGS = set(ELEMENTS.split())
ATTRIBUTES = {"display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "linethickness"}
ATTRIBUTES |= {"width", "columnalign", "columnspacing", "rowspacing", "lspace", "rspace"}
# What MathJax, and so Jupyter, knows, in the spelling that the converter knows.
RESPELLED = {r"\{(aligned|align|eqnarray\*?)\}": "{align*}", r"\\not\s*=": r"\\neq ", r"\\not\s*\\in\b": r"\\notin "}


class _Renderer(IPythonRenderer):
    def block_math(self, body: str) -> str:
        return _typeset(body, "block") or super().block_math(body)

    def inline_math(self, body: str) -> str:
        return _typeset(body, "inline") or super().inline_math(body)

    def latex_environment(self, name: str, body: str) -> str:
        return _typeset(rf"\begin{{{name}}}{body}\end{{{name}}}", "block") or super().latex_environment(name, body)


def markdown_to_html(source: str, tags_are_text: bool = False) -> str:
    """Not yet safe to show."""
    return str(_markdown(tags_are_text).render(source))


@cache
def _markdown(tags_are_text: bool) -> MarkdownWithMath:
    return MarkdownWithMath(renderer=_Renderer(escape=tags_are_text))


def _typeset(latex: str, display: str) -> str:
    for written, known in RESPELLED.items():
        latex = re.sub(written, known, latex)
    try:
        return str(convert(latex, display=display))
    except Exception:  # each slip in a formula has an error of its own; it is then shown as it was typed
        return ""

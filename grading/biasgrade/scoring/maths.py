"""Markdown, with its formulas as MathML, which browsers typeset with no script and no download."""

from latex2mathml.converter import convert
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

ELEMENTS = """
    math mrow mi mn mo mtext mspace mfrac msqrt mroot mstyle mpadded mphantom msub msup msubsup munder mover munderover
    mtable mtr mtd
"""
TAGS = set(ELEMENTS.split())
ATTRIBUTES = {"display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent", "linethickness"}


class _Renderer(IPythonRenderer):
    def block_math(self, body: str) -> str:
        return _typeset(body, "block") or super().block_math(body)

    def inline_math(self, body: str) -> str:
        return _typeset(body, "inline") or super().inline_math(body)

    def latex_environment(self, name: str, body: str) -> str:
        return _typeset(rf"\begin{{{name}}}{body}\end{{{name}}}", "block") or super().latex_environment(name, body)


def markdown_to_html(source: str) -> str:
    """Not yet safe to show."""
    return str(MarkdownWithMath(renderer=_Renderer(escape=False)).render(source))


def _typeset(latex: str, display: str) -> str:
    try:
        return str(convert(latex, display=display))
    except Exception:  # each slip in a formula has an error of its own; it is then shown as it was typed
        return ""

"""Fill in the templates. Whatever goes into one is escaped."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from biasgrade.folder.flags import counted, number
from biasgrade.folder.workspace import Workspace

_PAGES = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, auto_reload=False)
_PAGES.filters |= {"number": number, "counted": counted}
_PAGES.filters["with_code"] = lambda text: Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def render(template: str, workspace: Workspace, **values: Any) -> str:
    title = workspace.scheme.title
    if len(workspace.schemes) > 1:
        *others, last = (str(scheme.number) for scheme in workspace.schemes)
        title = f"Labs {', '.join(others)} and {last}"
    common = {
        "title": workspace.facts.get("title") or title,
        "points": workspace.points,
        "simulated": workspace.facts["simulated"],
    }
    return _PAGES.get_template(template).render(common | values)

"""Fill in the templates. Whatever goes into one is escaped."""

import re
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from biasgrade.folder.flags import counted, number
from biasgrade.folder.graded import Folder
from biasgrade.scoring.sanitise import safe_comment

_PAGES = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, auto_reload=False)
_PAGES.filters |= {"number": number, "counted": counted}
_PAGES.filters["comment"] = lambda text: Markup(safe_comment(text))
_PAGES.filters["with_code"] = lambda text: Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def render(template: str, folder: Folder, **values: Any) -> str:
    title = folder.schemes[0].title
    if len(folder.schemes) > 1:
        *others, last = (str(scheme.number) for scheme in folder.schemes)
        title = f"Labs {', '.join(others)} and {last}"
    common = {
        "title": folder.facts.get("title") or title,
        "points": folder.points,
        "simulated": folder.facts["simulated"],
    }
    return _PAGES.get_template(template).render(common | values)

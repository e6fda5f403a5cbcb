"""Imports run one way, as docs/architecture.md lists the folders: each may import only from the rows under its own."""

import ast
import graphlib
import re

import pytest
from support import KIT

PACKAGES = {"biasgrade": KIT / "grading", "biaslab": KIT / "helpers"}
FILES = {
    ".".join(file.relative_to(root).with_suffix("").parts).removesuffix(".__init__"): file
    for package, root in PACKAGES.items()
    for file in (root / package).rglob("*.py")
}


def rows():
    """Each folder or module that the page's two tables name, with the number of its row."""
    found, package = {}, None
    for number, line in enumerate((KIT / "docs/architecture.md").read_text(encoding="utf-8").splitlines()):
        names = re.findall(r"`([\w/]+)`", line.split("|")[1]) if line.startswith("|") else []
        if not line.startswith("|"):
            package = None
        elif names and names[0] in PACKAGES:
            package = names[0]
        elif package:
            found |= {f"{package}.{name.strip('/').replace('/', '.')}": number for name in names}
    return found


ROWS = rows()


def room_of(module):
    return max((room for room in ROWS if f"{module}.".startswith(f"{room}.")), key=len, default=None)


def imported_by(module):
    """Inside functions too."""
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_bytes())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found |= {name if (name := f"{node.module}.{one.name}") in FILES else node.module for one in node.names}
    return found & FILES.keys()


def test_the_page_names_every_folder_and_no_other():
    assert [module for module in FILES if module not in PACKAGES and not room_of(module)] == []
    assert [room for room in ROWS if room not in FILES] == []


def test_imports_point_down():
    inner = FILES.keys() - PACKAGES.keys()
    pairs = [(module, other) for module in inner for other in imported_by(module) & inner]
    between_rooms = [pair for pair in pairs if room_of(pair[0]) != room_of(pair[1])]
    assert len(between_rooms) > 100
    assert [pair for pair in between_rooms if ROWS[room_of(pair[0])] >= ROWS[room_of(pair[1])]] == []


def test_there_is_no_cycle():
    graphlib.TopologicalSorter({module: imported_by(module) - {module} for module in FILES}).prepare()


@pytest.mark.parametrize("package", [module for module, file in FILES.items() if file.name == "__init__.py"])
def test_each_package_has_what_it_offers(package):
    offered = __import__(package, fromlist=["*"])
    assert [name for name in getattr(offered, "__all__", []) if not hasattr(offered, name)] == []

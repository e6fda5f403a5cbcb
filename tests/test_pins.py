"""constraints.txt serves every computer in the manual. One resolution lists each pin's wheels for all of them."""

import re
import subprocess
import sys
import tomllib
from functools import cache
from importlib.metadata import distributions

import pytest
from packaging import tags
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, parse_wheel_filename
from support import KIT

import run
from biaslab import hub

# As docs/students.md gives them.
MINORS = [(3, 11), (3, 12), (3, 13), (3, 14)]
OLDEST_MACOS = {"labs": 12, "models": 14}
OLDEST_GLIBC = (2, 28)
PYTHONS = [(*minor, patch) for minor in MINORS for patch in (0, 1, 2, 5, 20)]
SYSTEMS = {
    "Linux": ("linux", "posix", "Linux", "x86_64"),
    "Linux on Arm": ("linux", "posix", "Linux", "aarch64"),
    "Windows": ("win32", "nt", "Windows", "AMD64"),
    "Apple silicon": ("darwin", "posix", "Darwin", "arm64"),
    "Intel Mac": ("darwin", "posix", "Darwin", "x86_64"),
}


@cache
def resolved(part):
    options, environment = run.uv_settings(sys.executable)
    wanted = run.requirements(run.PARTS if part == "models" else {"grading", "site"})
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--python", sys.executable, "--quiet", "--universal"]
    command += ["--python-version", "3.11.0", "--format", "pylock.toml", *options]
    # A machine's own builds, such as torch for the processor alone, are not what everybody gets.
    for own in ("UV_FIND_LINKS", "UV_EXTRA_INDEX_URL"):
        environment.pop(own, None)
    listed = subprocess.check_output(command, input="\n".join(wanted), cwd=KIT, env=environment, encoding="utf-8")
    return tomllib.loads(listed)["packages"]


def applies(marker, system, python):
    names = ["sys_platform", "os_name", "platform_system", "platform_machine"]
    facts = dict(zip(names, SYSTEMS[system], strict=True))
    facts |= {"python_full_version": ".".join(map(str, python)), "python_version": f"3.{python[1]}"}
    return not marker or Marker(str(marker)).evaluate(facts)


def accepted_tags(system, minor, part):
    kind, _, _, machine = SYSTEMS[system]
    if kind == "darwin":
        platforms = list(tags.mac_platforms((OLDEST_MACOS[part], 0), machine))
    elif kind == "linux":
        names = [f"_2_{glibc}" for glibc in range(5, OLDEST_GLIBC[1] + 1)] + ["1", "2010", "2014"]
        platforms = [f"manylinux{name}_{machine}" for name in names]
    else:
        platforms = ["win_amd64"]
    abi = f"cp3{minor[1]}"
    return {*tags.cpython_tags(minor, [abi], platforms), *tags.compatible_tags(minor, abi, platforms)}


@pytest.mark.parametrize(
    ("system", "part"),
    [(system, part) for system in SYSTEMS for part in ("labs", "models") if (system, part) != ("Intel Mac", "models")],
)
def test_every_pin_has_a_wheel(system, part):
    lacking = set()
    accepted = {minor: accepted_tags(system, minor, part) for minor in MINORS}
    assert len(resolved(part)) > 100
    for package in resolved(part):
        files = [wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", [])]
        offered = {tag for file in files for tag in parse_wheel_filename(file)[3]}
        for python in PYTHONS:
            if not offered & accepted[python[:2]] and applies(package.get("marker"), system, python):
                lacking.add((package["name"], package["version"], python[:2]))
    assert sorted(lacking) == []


def test_all_that_is_installed_is_pinned():
    pinned = set(re.findall(r"(?m)^\S+==\S+", run.PINS))
    assert {f"{package['name']}=={package['version']}" for package in resolved("models")} - pinned == set()
    assert "://" not in run.PINS and not re.search(r"(?m)^-", run.PINS)


def test_no_pin_refuses_a_python_that_it_is_for():
    """uv reads only the lower bound of Requires-Python, and pip all of it. This reads that of the installed pins."""
    found = {(canonicalize_name(one.name), one.version): one.metadata for one in distributions()}
    refused, seen = [], 0
    for pin in map(Requirement, re.findall(r"(?m)^\w.*", run.PINS)):
        if about := found.get((pin.name, next(iter(pin.specifier)).version)):
            seen += 1
            allowed = SpecifierSet(about.get("Requires-Python") or "")
            outside = [python for python in PYTHONS if ".".join(map(str, python)) not in allowed]
            refused += [(pin.name, python) for python in outside if applies(pin.marker, "Linux", python)]
    assert seen > 100 and refused == []


def test_the_waiting_cell_names_the_projects_own_model_packages():
    assert run.PROJECT["project"]["optional-dependencies"]["models"] == hub.MODEL_PACKAGES

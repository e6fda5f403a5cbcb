"""Gather the kit's files, and write zips."""

import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path

from biasgrade.master import Lab, all_labs
from biaslab.errors import LabError

ROOT_FILES = ["run.py", "constraints.txt", "environment.yml", "LICENSE", "LICENSING.md"]
DATA_SUFFIXES = {".csv", ".data", ".json", ".jsonl", ".md", ".parquet", ".png", ".test", ".xz", ".zip"}


def kit_files(name: str, folder: Path, suffixes: Collection[str], labs: list[Lab]) -> dict[str, bytes]:
    """A folder's files of these kinds, as if it were called `name`, without those that belong to other labs."""
    # An installed package holds the whole kit, solutions too, in _kit.
    left_out = {lab.name for lab in all_labs()} - {lab.name for lab in labs} | {"_kit"}
    files = {}
    for path in folder.rglob("*"):
        inside = path.relative_to(folder)
        hidden = any(part.startswith(".") for part in inside.parts)
        if path.is_file() and path.suffix in suffixes and not hidden and not left_out & {path.stem, *inside.parts}:
            files[f"{name}/{inside.as_posix()}"] = path.read_bytes()
    return files


def write_zip(out: Path, files: Mapping[str, str | bytes | Path]) -> None:
    """With no dates in it, the same files give the same zip."""
    if out.suffix.lower() != ".zip":
        raise LabError(f"This writes a zip file. Give --out a name that ends in .zip, not {out.name!r}.")
    out.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(out, "w") as archive:
        for name in sorted(files):
            content, entry = files[name], zipfile.ZipInfo(name)
            entry.external_attr = (
                0o100755 if isinstance(content, str) and content.startswith("#!") else 0o100644
            ) << 16
            archive.writestr(
                entry, content.read_bytes() if isinstance(content, Path) else content, zipfile.ZIP_DEFLATED
            )

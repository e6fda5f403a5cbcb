"""Add to the wheel the files of the kit's root, and the teacher's folders, packed. Only hatchling imports this.

Its own `force-include` would also leave them, as a false `biaslab` package, in an editable install.
"""

import io
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class KitFiles(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        root, packed = Path(self.root), io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for folder in self.config["packed"]:
                for file in sorted((root / folder).rglob("*.*")):
                    name = file.relative_to(root).as_posix()
                    if "__pycache__" not in name and "/." not in name:
                        archive.writestr(zipfile.ZipInfo(name), file.read_bytes())
        self._folder = tempfile.TemporaryDirectory()
        pack = Path(self._folder.name, "teachers.pack")
        pack.write_bytes(zlib.compress(packed.getvalue()))
        build_data["force_include"] |= {
            name: f"biaslab/_kit/{Path(name).name}" for name in [*self.config["files"], str(pack)]
        }

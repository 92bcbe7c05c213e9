"""Puts the program into the wheel. Hatchling calls this, for ./run package and for pip."""

import platform
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The oldest C library that conda-forge's packages run on.
MANYLINUX = "manylinux_2_34"


class ProgramHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.stage = tempfile.TemporaryDirectory()
        subprocess.run([Path(self.root, "run"), "install", self.stage.name], check=True)
        for folder in ("bin", "lib/fuselens", "share/doc"):
            build_data["force_include"][f"{self.stage.name}/{folder}"] = f"fuselens/bundle/{folder}"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{MANYLINUX}_{platform.machine()}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.stage.cleanup()

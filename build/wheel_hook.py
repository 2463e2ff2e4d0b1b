"""Puts the built site into the wheel, so that an installed Surecut serves the page offline."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SiteHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        if not shutil.which("npm"):
            self.app.display_warning("Without Node.js, this wheel has no page for `surecut app`.")
            return
        root = Path(self.root)
        subprocess.run([sys.executable, root / "build" / "make_site.py"], check=True)
        build_data["force_include"][str(root / "pycore" / "surecut" / "site")] = "surecut/site"

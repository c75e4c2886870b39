"""Packs the project into the wheel, beside the package, for `byhand new`."""

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackProject(BuildHookInterface):
    """The step of the build that pyproject.toml names under `hooks.custom`."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Add the project's files. An editable install reads the checkout instead."""
        if version == "editable":
            return
        root = Path(self.root)
        sys.path.insert(0, str(root / "src"))
        from byhand.publish.project import sources

        for name in sources(root):
            if not name.startswith("src/"):
                build_data["force_include"][str(root / name)] = f"byhand/project/{name}"

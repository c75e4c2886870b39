"""The two pages that run Python. README.md in this folder explains how they work."""

from byhand.live.datasets import Opening
from byhand.live.site_files import assets

__all__ = ["Opening", "assets"]

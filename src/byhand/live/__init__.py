"""The pages that run Python in the reader's browser: live.html and practice.html."""

from byhand.live.files import assets
from byhand.live.sheets import Opening

__all__ = ["Opening", "assets"]

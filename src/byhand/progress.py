"""The one way to say what is going on. The command line sends it to standard error."""

import logging
import textwrap
from collections.abc import Collection

logger = logging.getLogger("byhand")
tell = logger.info


def some(names: Collection[str]) -> str:
    """List names in a message, as many as fit in a few lines."""
    return textwrap.shorten(", ".join(sorted(names)), 2000, placeholder=" and more")

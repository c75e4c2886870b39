"""`python -m byhand.live` fetches what the pages run on."""

import logging
import sys

from byhand.errors import UserError
from byhand.live.runtime.store import fetch

if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        fetch()
    except (UserError, OSError) as error:
        sys.exit(f"Python for the live pages was not added. {error}")

"""The one way to say what is going on. The command line sends it to standard error."""

import logging

logger = logging.getLogger("byhand")
tell = logger.info

"""Makes nbval rerun the listed chapters as `byhand render` ran them."""

import os
from pathlib import Path
from typing import Any

from byhand.publish.config import read_menu
from byhand.publish.execute import NEUTRAL

HERE = Path(__file__).parent
LISTED = {HERE.parent / page.source for page in read_menu(HERE.parent)}
collect_ignore = [path for path in HERE.iterdir() if path not in LISTED]
VARYING = r"(CPU times|Wall time): .*|.* per loop \(mean .*|0x[0-9a-fA-F]{6,}"
os.environ.update(NEUTRAL)


def pytest_collectstart(collector: Any) -> None:
    # A render stores no warnings. The others hold random ids, beside a plain twin.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += "stderr", "text/html", "image/svg+xml"
        collector.sanitize_patterns[VARYING] = ""

"""Makes nbval rerun the listed chapters as `byhand render` ran them."""

import os
import re
from pathlib import Path
from typing import Any

from nbval import kernel

from byhand.publish.execute import NEUTRAL, VARYING
from byhand.publish.project import read_menu

HERE = Path(__file__).parent
LISTED = {HERE.parent / page.source for page in read_menu(HERE.parent)}
collect_ignore = [path for path in HERE.iterdir() if path not in LISTED]
# What these print depends on earlier runs, or is beyond nbval.
UNREPEATABLE = re.compile(
    r"clear_output\(|%timeit|^(%%writefile|[%!]pip|%conda)", re.MULTILINE
)
os.environ.update(NEUTRAL)
start_kernel = kernel.start_new_kernel


def start_or_retry(**options: Any) -> Any:
    """Kernels that start side by side can pick the same port, and then one dies."""
    try:
        return start_kernel(**options)
    except RuntimeError:
        return start_kernel(**options)


kernel.start_new_kernel = start_or_retry


def pytest_collectstart(collector: Any) -> None:
    # A render stores no warnings. The others hold random ids, beside a plain twin.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += "stderr", "text/html", "image/svg+xml"
        collector.sanitize_patterns[VARYING.pattern] = ""


def pytest_collection_modifyitems(items: list[Any]) -> None:
    for item in items:
        if UNREPEATABLE.search(item.cell.source):
            item.options["check"] = False

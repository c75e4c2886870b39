"""Whole runs of `byhand cluster` and `byhand classify`: time, memory and size."""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.random import default_rng

from byhand import cli
from cases import blobs
from races import in_new_process, megabytes

ROWS = (400, 100_000, 1_000_000)
FEATURES = 10
COMMANDS = {"cluster": [], "classify": ["--target", "label"]}


def peak_of(arguments: list[str]) -> float:
    """Run a command in this process, and return the peak memory in megabytes."""
    if cli.main(arguments):
        sys.exit(f"byhand {' '.join(arguments)} failed")
    return megabytes("VmHWM")


def one_run(command: str, table: Path, rows: int) -> dict[str, Any]:
    """Measure one command in a new process, with Python's start-up included."""
    out = table.parent / command
    arguments = [command, str(table), *COMMANDS[command], "--out", str(out)]
    began = time.perf_counter()
    peak = in_new_process(peak_of, arguments)
    return {
        "name": f"{command}, {rows:,} rows by {FEATURES}",
        "seconds": time.perf_counter() - began,
        "megabytes": peak,
        "report_megabytes": (out / "report.html").stat().st_size / 1e6,
    }


def run_commands(rows: int) -> list[dict[str, Any]]:
    """Write a table of five blobs, and measure each command on it."""
    X, y = blobs(rows, FEATURES, 5, default_rng(0))
    frame = pd.DataFrame(X).add_prefix("x")
    frame["label"] = [f"blob {number}" for number in y]
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "blobs.csv")
        frame.to_csv(table, index=False)
        return [one_run(command, table, rows) for command in COMMANDS]


def run() -> list[dict[str, Any]]:
    """Measure both commands at each size."""
    run_commands(ROWS[0])  # This compiles the kernels.
    return [result for rows in ROWS for result in run_commands(rows)]

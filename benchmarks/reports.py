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

ROWS, FEATURES = (400, 100_000, 1_000_000), 10
COMMANDS = {"cluster": [], "classify": ["--target", "label"]}


def peak_of(arguments: list[str]) -> float:
    if cli.main(arguments):
        sys.exit(f"byhand {' '.join(arguments)} failed")
    return megabytes("VmHWM")


def one_run(command: str, table: Path, rows: int) -> dict[str, Any]:
    out = table.parent / command
    began = time.perf_counter()
    peak = in_new_process(
        peak_of, [command, str(table), *COMMANDS[command], "--out", str(out)]
    )
    return {
        "name": f"{command}, {rows:,} rows by {FEATURES}",
        "seconds": time.perf_counter() - began,
        "megabytes": peak,
        "report_megabytes": (out / "report.html").stat().st_size / 1e6,
    }


def run() -> list[dict[str, Any]]:
    """Each in a new process, start-up included. A first run warms the compiled code."""
    results = []
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "blobs.csv")
        for rows in ROWS[0], *ROWS:
            X, y = blobs(rows, FEATURES, 5, default_rng(0))
            frame = (
                pd.DataFrame(X).add_prefix("x").assign(label=[f"blob {c}" for c in y])
            )
            frame.to_csv(table, index=False)
            results += [one_run(command, table, rows) for command in COMMANDS]
    return results[len(COMMANDS) :]

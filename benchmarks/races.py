"""Times contenders against each other, and checks that their answers agree."""

import ctypes
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import default_rng

from cases import Case, Runner, silhouettes

ROUNDS = 7
SLOW = 1.0  # seconds; a contender slower than this runs three rounds
REST = 0.2  # seconds for the last contender's threads to stop spinning


def timed(run: Callable[[], Any]) -> tuple[float, Any]:
    time.sleep(REST)
    began = time.perf_counter()
    answer = run()
    return time.perf_counter() - began, answer


def agreement(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.isclose(a, b, rtol=0, atol=1e-9).mean())


def interleave(runners: dict[str, Runner]) -> dict[str, float]:
    """Median seconds of warm runners that take turns."""
    times: dict[str, list[float]] = {name: [] for name in runners}
    for round_ in range(ROUNDS):
        for name, run in runners.items():
            if round_ < 3 or times[name][0] < SLOW:
                times[name].append(timed(run)[0])
    return {name: statistics.median(seconds) for name, seconds in times.items()}


def race(case: Case) -> dict[str, Any]:
    """Every setting runs, and each contender is credited with its fastest."""
    entries = case.enter(case, default_rng(0))
    runners = {
        f"{who}|{how}": run for who in entries for how, run in entries[who].items()
    }
    answers = {name: run() for name, run in runners.items()}
    seconds = interleave(runners)
    results: dict[str, dict[str, Any]] = {}
    for name in sorted(seconds, key=seconds.__getitem__):
        who, how = name.split("|")
        agrees = agreement(answers[name], answers["byhand|"])
        if agrees < (0.98 if how == "float32" else 1):
            raise SystemExit(f"{case.name}: {name} agrees on only {agrees:.2%}")
        results.setdefault(
            who, {"seconds": seconds[name], "setting": how, "agrees": agrees}
        )
    return {"name": case.name, "target": case.target, "results": results}


def in_new_process(function: Callable[..., Any], *arguments: Any, **env: str) -> Any:
    """So that memory and compilation start from nothing."""
    before = dict(os.environ)
    os.environ.update(env)
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(function, *arguments).result()
    finally:
        os.environ.clear()
        os.environ.update(before)


def megabytes(field: str) -> float:
    status = Path("/proc/self/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def shrunk(case: Case) -> Case:
    """Large enough to compile the same kernels, and no larger."""
    return replace(case, n=2000, size=min(case.size, 200))


def footprint(case: Case, who: str, how: str) -> dict[str, Any]:
    """One warm run: its seconds, the memory that it adds at its peak, its answer."""
    case.enter(shrunk(case), default_rng(0))[who][how]()
    run = case.enter(case, default_rng(0))[who][how]
    ctypes.CDLL(None).malloc_trim(0)  # or memory freed earlier would be reused unseen
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
    before = megabytes("VmRSS")
    seconds, answer = timed(run)
    return {
        "seconds": seconds,
        "megabytes": megabytes("VmHWM") - before,
        "answer": answer,
    }


def scaled(case: Case, factor: int) -> dict[str, Any]:
    """Time and memory with `factor` times the rows and the queries."""
    settings = case.enter(shrunk(case), default_rng(0))["scikit-learn"]
    size = case.size * (1 if case.work == "K-Means" else factor)
    case = replace(case, n=case.n * factor, size=size)
    results = {"byhand": in_new_process(footprint, case, "byhand", "")}
    # A hundred times its usual work would take scikit-learn half an hour.
    if factor == 1 or case.enter is not silhouettes:
        runs = [in_new_process(footprint, case, "scikit-learn", s) for s in settings]
        results["scikit-learn"] = min(runs, key=lambda run: run["seconds"])
    answers = [result.pop("answer") for result in results.values()]
    if agreement(answers[0], answers[-1]) < 1:
        raise SystemExit(f"{case.name}: the answers differ")
    return {"name": case.name, "results": results}

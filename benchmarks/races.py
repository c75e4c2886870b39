"""Times contenders against each other, and checks that their answers agree."""

import ctypes
import multiprocessing
import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import default_rng

from cases import Case, Runner, silhouettes

SLOW = 1.0  # seconds; a rival that is slower than this runs only once
REST = 0.12  # seconds for the last contender's threads to stop spinning
BRIEF = 0.03  # seconds; shorter calls are repeated for so long


def timed(run: Callable[[], Any], at_least: float = 0) -> tuple[float, Any]:
    """The mean seconds of a call, and its answer."""
    time.sleep(REST)
    began, answer, calls = time.perf_counter(), run(), 1
    while time.perf_counter() - began < at_least:
        answer, calls = run(), calls + 1
    return (time.perf_counter() - began) / calls, answer


def agreement(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.isclose(a, b, rtol=0, atol=1e-9).mean())


def interleave(runners: dict[str, Runner], rounds: int = 5) -> tuple[dict, dict]:
    """The best time of warm runners that take turns, and their answers."""
    times, answers = {}, {}
    for name, run in runners.items():
        began, answers[name] = time.perf_counter(), run()
        first = time.perf_counter() - began
        times[name] = [first] if first > SLOW and "byhand" not in name else []
    quick = [name for name in runners if not times[name]]
    for name in quick * rounds:
        times[name].append(timed(runners[name], BRIEF)[0])
    return {name: min(times[name]) for name in runners}, answers


def race(case: Case) -> dict[str, Any]:
    """Every setting runs, and each contender is credited with its fastest."""
    entries = case.enter(case, default_rng(0))
    runners = {
        f"{who}|{how}": run for who in entries for how, run in entries[who].items()
    }
    seconds, answers = interleave(runners)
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


def scaled(case: Case, how: str) -> dict[str, Any]:
    """Time and memory with ten times the rows and the queries."""
    if case.enter is not silhouettes:  # which would take scikit-learn half an hour
        size = case.size * (1 if case.work == "K-Means" else 10)
        case = replace(case, n=case.n * 10, size=size)
    results = {
        who: in_new_process(footprint, case, who, setting)
        for who, setting in (("byhand", ""), ("scikit-learn", how))
    }
    if agreement(*(result.pop("answer") for result in results.values())) < 1:
        raise SystemExit(f"{case.name}: the answers differ")
    return {"name": case.name, "results": results}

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
    """Repeat a call for at least so long. Return its mean seconds and its answer."""
    time.sleep(REST)
    began = time.perf_counter()
    answer = run()
    calls = 1
    while time.perf_counter() - began < at_least:
        answer = run()
        calls += 1
    return (time.perf_counter() - began) / calls, answer


def agreement(a: np.ndarray, b: np.ndarray) -> float:
    """Return the share of the entries on which two answers agree."""
    return float(np.isclose(a, b, rtol=0, atol=1e-9).mean())


def interleave(runners: dict[str, Runner], rounds: int = 5) -> tuple[dict, dict]:
    """Warm the runners up, let them take turns, and return best times and answers."""
    times = {}
    answers = {}
    for name, run in runners.items():
        began = time.perf_counter()
        answers[name] = run()
        first = time.perf_counter() - began
        is_slow_rival = first > SLOW and "byhand" not in name
        times[name] = [first] if is_slow_rival else []
    quick = [name for name in runners if not times[name]]
    for _ in range(rounds):
        for name in quick:
            seconds, _ = timed(runners[name], BRIEF)
            times[name].append(seconds)
    return {name: min(times[name]) for name in runners}, answers


def race(case: Case) -> dict[str, Any]:
    """Run every setting, and credit each contender with its fastest."""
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
    """Call a function in a new process, where memory and compilation start afresh."""
    before = dict(os.environ)
    os.environ.update(env)
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(function, *arguments).result()
    finally:
        os.environ.clear()
        os.environ.update(before)


def megabytes(field: str) -> float:
    """Read this process's present (VmRSS) or peak (VmHWM) memory, on Linux."""
    status = Path("/proc/self/status").read_text()
    _, _, rest = status.partition(f"{field}:")
    kibibytes = int(rest.split()[0])
    return kibibytes * 1024 / 1e6


def shrunk(case: Case) -> Case:
    """Return a small case that compiles the same kernels."""
    return replace(case, n=2000, size=min(case.size, 200))


def footprint(case: Case, who: str, how: str) -> dict[str, Any]:
    """Return one warm run's seconds, the memory that it adds, and its answer."""
    warm_up = case.enter(shrunk(case), default_rng(0))[who][how]
    warm_up()
    run = case.enter(case, default_rng(0))[who][how]
    ctypes.CDLL(None).malloc_trim(0)  # Memory freed earlier would be reused unseen.
    Path("/proc/self/clear_refs").write_text("5")  # This resets the peak.
    before = megabytes("VmRSS")
    seconds, answer = timed(run)
    return {
        "seconds": seconds,
        "megabytes": megabytes("VmHWM") - before,
        "answer": answer,
    }


def scaled(case: Case, how: str) -> dict[str, Any]:
    """Measure time and memory with ten times the rows and the queries."""
    if case.enter is not silhouettes:  # Those would take scikit-learn half an hour.
        size = case.size * (1 if case.work == "K-Means" else 10)
        case = replace(case, n=case.n * 10, size=size)
    ours = in_new_process(footprint, case, "byhand", "")
    theirs = in_new_process(footprint, case, "scikit-learn", how)
    our_answer = ours.pop("answer")
    their_answer = theirs.pop("answer")
    if agreement(our_answer, their_answer) < 1:
        raise SystemExit(f"{case.name}: the answers differ")
    return {"name": case.name, "results": {"byhand": ours, "scikit-learn": theirs}}

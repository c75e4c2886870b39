"""Runs the benchmark and stores benchmarks/results.json. `make bench` calls this."""

import json
import os
import platform
import sys
import tempfile
import time
from functools import partial
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from numpy.random import default_rng
from threadpoolctl import threadpool_info

import byhand
import quality
import reports
from byhand import chapters
from cases import MAIN, SMALL, Case, blobs
from races import agreement, in_new_process, interleave, race, scaled

HERE = Path(__file__).parent
LIBRARIES = "numpy", "numba", "scikit-learn", "faiss-cpu", "pykdtree"


def machine() -> dict[str, Any]:
    cpu = Path("/proc/cpuinfo").read_text().split("model name")[-1].splitlines()[0]
    versions = {d.name: d.version for d in distributions() if d.name in LIBRARIES}
    kernels = {pool.get("architecture") for pool in threadpool_info()} - {None}
    return {
        "processor": f"{cpu.partition(':')[2].strip()} ({platform.machine()})",
        "threads": int(os.environ["OMP_NUM_THREADS"]),
        "blas_kernels": sorted(kernels),
        "versions": dict(sorted(versions.items())),
    }


def first_call(case: Case) -> float:
    """Seconds from nothing loaded to a first answer, on a small input."""
    X, y = blobs(300, case.d, 2, default_rng(0))
    began = time.perf_counter()
    if case.work == "K-Means":
        byhand.KMeans(3, random_state=0).fit(X)
    elif case.work == "KNN":
        byhand.KNeighborsClassifier().fit(X, y).predict(X)
    else:
        byhand.silhouette_score(X, y)
    return time.perf_counter() - began


def compilation(case: Case) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as cache:
        cold, cached = (
            in_new_process(first_call, case, NUMBA_CACHE_DIR=cache) for _ in "12"
        )
    return {"name": case.work, "cold": cold, "cached": cached}


def ladder() -> dict[str, Any]:
    """One K-Means run by each version in the speed chapter."""
    sys.path.append(str(HERE.parent / "notebooks"))
    chapters.allow_imports()
    import kmeans
    import speed

    X, _ = blobs(20_000, 2, 12, default_rng(0))
    runners = {
        "Python loop": partial(speed.lloyd_by_loop, X, X[:12]),
        "NumPy": lambda: kmeans.settle(X, X[:12], tol=0).labels,
        "NumPy with bounds": lambda: speed.lloyd_with_bounds(X, X[:12])[0],
        "Compiled": lambda: byhand.KMeans(12, init=X[:12], tol=0).fit(X).labels_,
    }
    answers = [run() for run in runners.values()]
    if any(agreement(answer, answers[0]) < 1 for answer in answers):
        raise SystemExit("The speed chapter's versions of K-Means disagree.")
    return {"n": len(X), "k": 12, "seconds": interleave(runners)}


def shown(row: dict[str, Any]) -> dict[str, Any]:
    seconds = {who: result["seconds"] for who, result in row["results"].items()}
    ours = seconds.pop("byhand")
    ratios = ", ".join(
        f"{theirs / ours:.1f} x {who}" for who, theirs in seconds.items()
    )
    missed = seconds.get("scikit-learn", 0) / ours < (row.get("target") or 0)
    print(
        f"{row['name']}: {ours:.4f} s; {ratios}{' BELOW TARGET' * missed}", flush=True
    )
    return row


def main() -> None:
    results: dict[str, Any] = {"machine": machine()}
    results["main"] = [shown(race(case)) for case in MAIN]
    results["small"] = [shown(race(case)) for case in SMALL]
    for name, factor in ("footprint", 1), ("tenfold", 10):
        results[name] = [shown(scaled(case, factor)) for case in MAIN if case.target]
    results["compilation"] = [compilation(case) for case in SMALL]
    results["ladder"] = ladder()
    results["quality"] = quality.run()
    results["reports"] = reports.run()
    # Four digits are more than a timing deserves, and keep the file readable.
    rounded = json.loads(
        json.dumps(results), parse_float=lambda x: float(f"{float(x):.4g}")
    )
    (HERE / "results.json").write_text(json.dumps(rounded, indent=1) + "\n")
    print(
        "Stored benchmarks/results.json. `make report` plots it in the speed chapter."
    )


if __name__ == "__main__":
    main()

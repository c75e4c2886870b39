"""Runs the benchmark, or some sections of it, and updates benchmarks/results.json."""

import argparse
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

from joblib import cpu_count
from numpy.random import default_rng
from threadpoolctl import threadpool_info

import byhand
import defaults
import quality
import recovery
import reports
from byhand import chapters
from cases import LARGE, MAIN, blobs
from races import agreement, in_new_process, interleave, race, scaled

HERE = Path(__file__).parent
RESULTS = HERE / "results.json"
LIBRARIES = (
    "numpy",
    "numba",
    "scikit-learn",
    "scikit-learn-intelex",
    "faiss-cpu",
    "pykdtree",
)


def machine() -> dict[str, Any]:
    cpu = Path("/proc/cpuinfo").read_text().split("model name")[-1].splitlines()[0]
    versions = {d.name: d.version for d in distributions() if d.name in LIBRARIES}
    kernels = {pool.get("architecture") for pool in threadpool_info()} - {None}
    return {
        "processor": f"{cpu.partition(':')[2].strip()} ({platform.machine()})",
        "threads": int(os.environ.get("OMP_NUM_THREADS") or cpu_count()),
        "blas_kernels": sorted(kernels),
        "versions": dict(sorted(versions.items())),
    }


def first_call(work: str) -> float:
    """Seconds from nothing loaded to a first answer, on a small input."""
    X, y = blobs(300, 2, 2, default_rng(0))
    began = time.perf_counter()
    if work == "K-Means":
        byhand.KMeans(3, random_state=0).fit(X)
    elif work == "KNN":
        byhand.KNeighborsClassifier().fit(X, y).predict(X)
    else:
        byhand.silhouette_score(X, y)
    return time.perf_counter() - began


def compilation(work: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as cache:
        cold, cached = (
            in_new_process(first_call, work, NUMBA_CACHE_DIR=cache) for _ in "12"
        )
    return {"name": work, "cold": cold, "cached": cached}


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
    seconds, answers = interleave(runners)
    if any(agreement(answer, answers["NumPy"]) < 1 for answer in answers.values()):
        raise SystemExit("The speed chapter's versions of K-Means disagree.")
    return {"n": len(X), "k": 12, "seconds": seconds}


def shown(row: dict[str, Any]) -> dict[str, Any]:
    runs = row.get("results", {})
    seconds = row.get("seconds") or {who: run["seconds"] for who, run in runs.items()}
    ratio = seconds[row.get("peer", "scikit-learn")] / seconds["byhand"]
    name = row.get("name") or f"{row['call']}: {row['data']}"
    warning = ", BELOW TARGET" if ratio < (row.get("target") or 1) else ""
    print(f"{ratio:6.1f} x  {name}: {seconds['byhand']:.4f} s{warning}", flush=True)
    return row


SECTIONS = {
    "defaults": lambda seed: {"seed": seed, "rows": [*map(shown, defaults.run(seed))]},
    "main": lambda _: [shown(race(case)) for case in MAIN],
    "large": lambda _: [shown(scaled(case, how)) for case, how in LARGE],
    "compilation": lambda _: [*map(compilation, ("K-Means", "KNN", "Silhouette"))],
    "ladder": lambda _: ladder(),
    "quality": lambda _: quality.run(),
    "groups": lambda _: recovery.measure(),
    "reports": lambda _: reports.run(),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}")
    parser.add_argument("--seed", type=int, default=0, help="draws the default shapes")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    results = json.loads(RESULTS.read_text()) | {"machine": machine()}
    for name in arguments.sections or SECTIONS:
        began = time.perf_counter()
        # Three digits are all that a timing deserves. The speed chapter shows them all,
        # so that its ratios agree with its times.
        text = json.dumps(SECTIONS[name](arguments.seed))
        results[name] = json.loads(text, parse_float=lambda x: float(f"{float(x):.3g}"))
        kept = {key: results[key] for key in ("machine", *SECTIONS) if key in results}
        RESULTS.write_text(json.dumps(kept, indent=1) + "\n")
        print(f"Stored {name}, after {time.perf_counter() - began:.0f} s.", flush=True)


if __name__ == "__main__":
    main()

"""Runs the benchmark, or some sections of it, and updates benchmarks/results.json.

For example, `python benchmarks/run.py defaults --seed 7` races the default calls on
new shapes. Use an otherwise idle Linux machine, and a seed that nothing was tuned to.
Afterwards, tests/test_estimator_figures.py says what to change in the README and docs.

If `blas_kernels` in the results names an old processor, such as Barcelona, OpenBLAS has
not recognised yours, which is unfair to the peers. Set OPENBLAS_CORETYPE to a kernel
that yours supports, as `make bench BLAS=SkylakeX` does.
"""

import argparse
import json
import os
import platform
import sys
import tempfile
import time
from functools import partial
from importlib import import_module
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
FIRST_CALLS = ("K-Means", "KNN", "Silhouette")
LIBRARIES = (
    "numpy",
    "numba",
    "scikit-learn",
    "scikit-learn-intelex",
    "faiss-cpu",
    "pykdtree",
)


def machine() -> dict[str, Any]:
    """Describe the processor and the libraries, on Linux."""
    # At the top, this would load Numba before `first_call` has started its clock.
    from byhand.estimators.kernels import WIDTH

    cpu_info = Path("/proc/cpuinfo").read_text()
    model_line = cpu_info.split("model name")[-1].splitlines()[0]
    model = model_line.partition(":")[2].strip()
    versions = {d.name: d.version for d in distributions() if d.name in LIBRARIES}
    kernels = {pool.get("architecture") for pool in threadpool_info()} - {None}
    return {
        "processor": f"{model} ({platform.machine()})",
        "threads": int(os.environ.get("OMP_NUM_THREADS") or cpu_count()),
        "vector_width": WIDTH,
        "blas_kernels": sorted(kernels),
        "versions": dict(sorted(versions.items())),
    }


def first_call(work: str) -> float:
    """Time the way from nothing loaded to a first answer, on a small input."""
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
    """Time a first call with Numba's cache empty, and again with it filled."""
    with tempfile.TemporaryDirectory() as cache:
        cold = in_new_process(first_call, work, NUMBA_CACHE_DIR=cache)
        cached = in_new_process(first_call, work, NUMBA_CACHE_DIR=cache)
    return {"name": work, "cold": cold, "cached": cached}


def chapter(name: str) -> Any:
    """Import a notebook's functions."""
    sys.path.append(str(HERE.parent / "notebooks"))
    chapters.allow_imports()
    return import_module(name)


def ladder() -> dict[str, Any]:
    """Time one K-Means run by each version in the speed chapter."""
    kmeans = chapter("kmeans")
    speed = chapter("speed")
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
    """Print a race's ratio as soon as it is known, and return its row unchanged."""
    runs = row.get("results", {})
    seconds = row.get("seconds") or {who: run["seconds"] for who, run in runs.items()}
    ratio = seconds[row.get("peer", "scikit-learn")] / seconds["byhand"]
    name = row.get("name") or f"{row['call']}: {row['data']}"
    warning = ", BELOW TARGET" if ratio < (row.get("target") or 1) else ""
    print(f"{ratio:6.1f} x  {name}: {seconds['byhand']:.4f} s{warning}", flush=True)
    return row


def default_calls(seed: int) -> dict[str, Any]:
    """Race the default calls, on shapes drawn from this seed."""
    return {"seed": seed, "rows": [shown(row) for row in defaults.run(seed)]}


def rounded(figures: Any) -> Any:
    """Round every float in nested lists and dicts to three digits.

    That is all that a timing deserves. The speed chapter shows all three, so that its
    ratios agree with its times.
    """
    text = json.dumps(figures)
    return json.loads(text, parse_float=lambda number: float(f"{float(number):.3g}"))


# Each section takes the seed, which only the first has a use for.
SECTIONS = {
    "defaults": default_calls,
    "main": lambda _: [shown(race(case)) for case in MAIN],
    "large": lambda _: [shown(scaled(case, how)) for case, how in LARGE],
    "compilation": lambda _: [compilation(work) for work in FIRST_CALLS],
    "ladder": lambda _: ladder(),
    "loops": lambda _: chapter("speed").time_the_loops(),
    "quality": lambda _: quality.run(),
    "groups": lambda _: recovery.measure(),
    "reports": lambda _: reports.run(),
}


def main() -> None:
    """Run the chosen sections, and store each as soon as it is done."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}")
    parser.add_argument("--seed", type=int, default=0, help="draws the default shapes")
    arguments = parser.parse_args()
    unknown = set(arguments.sections) - set(SECTIONS)
    if unknown:
        parser.error(f"no such section: {', '.join(sorted(unknown))}")
    results = json.loads(RESULTS.read_text()) | {"machine": machine()}
    for name in arguments.sections or SECTIONS:
        began = time.perf_counter()
        results[name] = rounded(SECTIONS[name](arguments.seed))
        kept = {key: results[key] for key in ("machine", *SECTIONS) if key in results}
        RESULTS.write_text(json.dumps(kept, indent=1) + "\n")
        print(f"Stored {name}, after {time.perf_counter() - began:.0f} s.", flush=True)


if __name__ == "__main__":
    main()

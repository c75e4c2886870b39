"""The estimators as they are compiled for a processor unlike this one.

Run as a script, this file sets the vector width and then runs the estimators' tests.
"""

import sys

import pytest

from byhand.estimators import kernels

from helpers import ROOT, run

# Between them, these use every kernel. Their own runs cover this processor.
CHOSEN = {
    "kmeans": [
        "an_array_start_gives_the_notebooks_result",
        "weights_of_wildly_different_sizes",
        "a_passing_outlier_leaves_no_trace_in_a_mean",
        "silhouettes_equal_the_notebooks",
        "silhouettes_of_many_blocks_and_bands",
        "the_prefilter_never_changes_a_label",
    ],
    "knn": [
        "predictions_equal_the_notebooks",
        "kneighbors_is_a_stable_sort_at_any_scale",
        "the_prefilter_loses_no_neighbour",
        "the_index_waits_until_queries_repay_it_and_changes_no_answer",
    ],
}


@pytest.mark.slow
def test_without_fma_and_at_the_other_vector_width():
    """Numba's generic x86 processor has no fused multiply-add (FMA)."""
    other_width = {16: 32, 32: 16}[kernels.WIDTH]
    done = run(
        sys.executable, __file__, other_width, cwd=ROOT, NUMBA_CPU_NAME="generic"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"The vector width was {other_width}." in done.stdout


@pytest.mark.parametrize(("features", "width"), [("+avx512f", 32), ("-avx512f", 16)])
def test_the_width_suits_the_processor_that_numba_targets(monkeypatch, features, width):
    monkeypatch.setattr(kernels.config, "CPU_FEATURES", f"+avx2,{features}")
    assert kernels.vector_width() == width


if __name__ == "__main__":
    kernels.WIDTH = int(sys.argv[1])  # The other modules have not read it yet.
    from byhand.estimators import simd

    tests = [
        f"tests/test_estimator_{topic}.py::test_{name}"
        for topic, names in CHOSEN.items()
        for name in names
    ]
    status = pytest.main(["-q", "-p", "no:cacheprovider", *tests])
    print(f"The vector width was {simd.WIDTH}.")
    sys.exit(status)

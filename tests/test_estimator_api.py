"""The estimators as scikit-learn and other processes meet them."""

import pickle
import re
import runpy
import sys
from warnings import catch_warnings

import numpy as np
import pytest
from numpy.random import default_rng
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import byhand
from byhand import KMeans, KNeighborsClassifier

from helpers import PROJECT, ROOT, run

FLOWERS, SPECIES = load_iris(return_X_y=True, as_frame=True)


def expected_failures(estimator):
    """KMeans(2) passes these checks, so what they test is still covered."""
    if not isinstance(estimator, KMeans) or estimator.n_clusters == 2:
        return {}
    too_few = "its data has 4 distinct points, and we refuse more clusters"
    return {
        "check_sample_weight_equivalence_on_dense_data": (
            "repeating rows changes the random start, as in scikit-learn"
        ),
        "check_sample_weights_shape": too_few,
        "check_sample_weights_not_overwritten": too_few,
    }


@parametrize_with_checks(
    [
        KMeans(),
        KMeans(2),
        KNeighborsClassifier(),
        KNeighborsClassifier(weights="distance", metric="l1"),
    ],
    expected_failed_checks=expected_failures,
    xfail_strict=True,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("model", "setting"),
    [(KMeans(random_state=0), "n_clusters"), (KNeighborsClassifier(), "n_neighbors")],
)
@pytest.mark.slow
def test_grid_search_in_a_pipeline_on_two_processes(model, setting):
    pipeline = make_pipeline(StandardScaler(), model)
    grid = {f"{pipeline.steps[-1][0]}__{setting}": [2, 3]}
    scores = [
        GridSearchCV(pipeline, grid, n_jobs=jobs, error_score="raise")
        .fit(FLOWERS, SPECIES)
        .cv_results_["mean_test_score"]
        for jobs in (1, 2)
    ]
    assert np.array_equal(*scores)


@pytest.mark.parametrize("model", [KMeans(3, random_state=0), KNeighborsClassifier()])
def test_a_pickle_predicts_alike_and_refuses_changed_columns(model):
    restored = pickle.loads(pickle.dumps(model.fit(FLOWERS, SPECIES)))
    assert np.array_equal(restored.predict(FLOWERS), model.predict(FLOWERS))
    for changed in FLOWERS.iloc[:, ::-1], FLOWERS.add_prefix("x"), FLOWERS.iloc[:, 1:]:
        with pytest.raises(ValueError, match="feature names"):
            restored.predict(changed)


def test_the_manuals_examples_run(tmp_path):
    manual = (ROOT / "docs" / "estimators.md").read_text("utf-8")
    script = tmp_path / "examples.py"
    script.write_text("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)))
    names = runpy.run_path(str(script))
    assert names["model"].score(names["X_test"], names["y_test"]) > 0.9


@pytest.mark.slow
def test_compiled_code_is_cached():
    script = "import byhand; byhand.silhouette_score([[0], [1], [5]], [0, 0, 1])"
    byhand.silhouette_score([[0], [1], [5]], [0, 0, 1])
    log = run(sys.executable, "-c", script, NUMBA_DEBUG_CACHE="1").stdout
    assert "data loaded" in log and "data saved" not in log


@pytest.mark.slow
def test_the_chapters_do_not_load_numba():
    script = (
        "import sys, byhand.chapters as c; c.allow_imports(); import choosing_k, iris; "
        "print('numba' in sys.modules)"
    )
    done = run(sys.executable, "-c", script, cwd=PROJECT / "notebooks")
    assert done.stdout == "False\n"


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("release", ["a2843fa", "4ce2b2c", "73f8825"])
def test_pickles_made_by_earlier_releases_predict_as_they_did(release):
    path = ROOT / "tests" / "stored" / f"estimators-{release}.pickle"
    stored = pickle.loads(path.read_bytes())
    assert [type(model) for model, _ in stored["models"]] == [
        KMeans,
        KNeighborsClassifier,
    ]
    for model, expected in stored["models"]:
        assert np.array_equal(model.predict(stored["queries"]), expected)
        assert np.array_equal(model.predict(stored["queries"][:1]), expected[:1])


@pytest.mark.parametrize(
    ("model", "setting"),
    [
        *((KMeans, {name: 1.5}) for name in ("n_clusters", "n_init", "max_iter")),
        (KMeans, {"tol": -1}),
        (KMeans, {"init": "best"}),
        (KMeans, {"init": len}),
        *(
            (KNeighborsClassifier, {name: "x"})
            for name in KNeighborsClassifier().get_params()
        ),
    ],
)
def test_a_bad_setting_is_named(model, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        model(**setting).fit(FLOWERS, SPECIES)


@pytest.mark.parametrize("d", [3, 40])
def test_float32_gives_the_results_of_the_same_numbers_in_float64(d):
    narrow = default_rng(0).normal(100, 1, (5000, d)).astype(np.float32)

    def results(X):
        model = KMeans(5, random_state=0).fit(X)
        knn = KNeighborsClassifier().fit(X, model.labels_)
        scores = byhand.silhouette_samples(X[:500], model.labels_[:500])
        return (
            model.cluster_centers_,
            model.transform(X),
            *knn.kneighbors(X[:99]),
            scores,
        )

    for a, b in zip(results(narrow), results(narrow.astype(float)), strict=True):
        assert np.array_equal(a, b)


@pytest.mark.parametrize("model", [KMeans(3, random_state=0), KNeighborsClassifier()])
@pytest.mark.parametrize("table", [FLOWERS, FLOWERS.to_numpy()])
@pytest.mark.parametrize("width", [2, 400])
def test_a_failed_refit_leaves_the_columns_as_they_were(model, table, width):
    expected, other = model.fit(table, SPECIES).predict(table), np.ones((150, width))
    other[0, 0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        model.fit(other, SPECIES)
    assert np.array_equal(model.predict(table), expected)
    with pytest.raises(ValueError, match="features"), catch_warnings(action="ignore"):
        model.predict(other[1:])

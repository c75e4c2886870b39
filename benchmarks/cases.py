"""Like-for-like races: their data, and what each contender runs on it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn import cluster, metrics, neighbors

import byhand
from peers import faiss, pykdtree

Runner = Callable[[], np.ndarray]
Entries = dict[str, dict[str, Runner]]  # by contender, then by setting


@dataclass(frozen=True)
class Case:
    """One race. `enter` makes its data, and returns what each contender runs."""

    work: str
    n: int
    d: int
    size: int  # clusters for K-Means, queries for KNN
    target: float | None  # the least acceptable speed-up over scikit-learn
    enter: Callable[["Case", Generator], Entries]

    @property
    def name(self) -> str:
        """The race's name in the results."""
        if self.enter is kmeans:
            return f"{self.work}, n={self.n:,}, d={self.d}, k={self.size}"
        queries = f" by {self.size:,}" if self.size else ""
        return f"{self.work}, n={self.n:,}{queries}, d={self.d}"


def blobs(n: int, d: int, k: int, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Draw k blobs of variance 1, with centres about 5.7 apart in any dimension."""
    centres = rng.normal(0, 4 / d**0.5, (k, d))
    labels = rng.integers(0, k, n)
    return centres[labels] + rng.normal(size=(n, d)), labels


def kmeans(case: Case, rng: Generator) -> Entries:
    """Enter a race of Lloyd's algorithm, from one start until no label changes."""
    X, _ = blobs(case.n, case.d, case.size, rng)
    same = {"n_clusters": case.size, "init": X[: case.size], "n_init": 1, "tol": 0}

    def theirs(algorithm: str) -> np.ndarray:
        return cluster.KMeans(**same, algorithm=algorithm).fit(X).labels_

    entries: Entries = {
        "byhand": {"": lambda: byhand.KMeans(**same).fit(X).labels_},
        "scikit-learn": {name: partial(theirs, name) for name in ("lloyd", "elkan")},
    }
    if faiss:
        rounds = byhand.KMeans(**same).fit(X).n_iter_

        def with_faiss() -> np.ndarray:
            rough = X.astype(np.float32)
            model = faiss.Kmeans(
                case.d,
                case.size,
                niter=rounds,
                max_points_per_centroid=case.n,
                min_points_per_centroid=1,
            )
            model.train(rough, init_centroids=rough[: case.size])
            return model.assign(rough)[1]

        entries["faiss"] = {"float32": with_faiss}
    return entries


def silhouettes(case: Case, rng: Generator) -> Entries:
    """Enter a race for the mean silhouettes of six labelings of one table."""
    X, _ = blobs(case.n, case.d, 7, rng)
    labelings = [byhand.KMeans(k, init=X[:k]).fit(X).labels_ for k in range(2, 8)]
    return {
        "byhand": {"": lambda: byhand.silhouette_scores(X, labelings)},
        "scikit-learn": {
            "": lambda: np.array([metrics.silhouette_score(X, y) for y in labelings])
        },
    }


def labelled(case: Case, rng: Generator) -> tuple[np.ndarray, ...]:
    """Draw a training set and a test set, each with its classes.

    There are two classes, so that an odd k cannot tie and the libraries must agree.
    """
    X, y = blobs(case.n + case.size, case.d, 2, rng)
    return X[: case.n], y[: case.n], X[case.n :], y[case.n :]


def with_settings(run: Callable[..., np.ndarray], d: int) -> dict[str, Runner]:
    """Return a runner for each of scikit-learn's settings that could be the fastest."""
    settings = []
    if d <= 16:
        settings += [("kd_tree", 1), ("kd_tree", 2)]
    if d > 2:
        settings.append(("brute", 1))
    return {
        f"{algorithm}, n_jobs={jobs}": partial(run, algorithm=algorithm, n_jobs=jobs)
        for algorithm, jobs in settings
    }


def majority(votes: np.ndarray) -> np.ndarray:
    """Return the class, 0 or 1, that most of each row's votes are for."""
    return (votes.mean(axis=1) > 0.5).astype(int)


def knn(case: Case, rng: Generator) -> Entries:
    """Enter a race to fit, and then to predict from five neighbours."""
    X, y, queries, _ = labelled(case, rng)

    def theirs(**settings: Any) -> np.ndarray:
        return neighbors.KNeighborsClassifier(5, **settings).fit(X, y).predict(queries)

    def ours() -> np.ndarray:
        return byhand.KNeighborsClassifier(5).fit(X, y).predict(queries)

    def with_pykdtree() -> np.ndarray:
        _, rows = pykdtree.KDTree(X).query(queries, 5)
        return majority(y[rows])

    def with_faiss() -> np.ndarray:
        _, rows = faiss.knn(queries.astype(np.float32), X.astype(np.float32), 5)
        return majority(y[rows])

    entries: Entries = {
        "byhand": {"": ours},
        "scikit-learn": with_settings(theirs, case.d),
    }
    if pykdtree:
        entries["pykdtree"] = {"": with_pykdtree}
    if faiss:
        entries["faiss"] = {"float32": with_faiss}
    return entries


def every_k(case: Case, rng: Generator, once: bool = False) -> Entries:
    """Enter a race for the accuracy at k = 1 to 30.

    scikit-learn fits 30 times or, with `once`, searches once. Only the answers at odd k
    are compared, since the tie rules differ.
    """
    X, y, queries, truth = labelled(case, rng)
    ks = np.arange(1, 31)

    def refitting(**settings: Any) -> np.ndarray:
        models = (neighbors.KNeighborsClassifier(k, **settings).fit(X, y) for k in ks)
        return np.array([model.score(queries, truth) for model in models])[::2]

    def searching_once(**settings: Any) -> np.ndarray:
        model = neighbors.NearestNeighbors(n_neighbors=30, **settings).fit(X)
        rows = model.kneighbors(queries, return_distance=False)
        votes_for_1 = y[rows].cumsum(axis=1)
        right = (votes_for_1 > ks / 2) == truth[:, None]
        return right.mean(axis=0)[::2]

    return {
        "byhand": {"": lambda: byhand.accuracy_by_k(X, y, queries, truth, ks)[::2]},
        "scikit-learn": with_settings(searching_once if once else refitting, case.d),
    }


MAIN = [
    Case("K-Means", 200_000, 2, 16, 5, kmeans),
    Case("K-Means", 100_000, 16, 32, 2, kmeans),
    Case("K-Means", 20_000, 128, 64, 1, kmeans),
    Case("Six silhouettes", 20_000, 2, 0, 80, silhouettes),
    Case("Six silhouettes", 20_000, 16, 0, 40, silhouettes),
    Case("KNN", 200_000, 2, 20_000, 3.5, knn),
    Case("KNN", 50_000, 8, 5_000, 4, knn),
    Case("KNN", 20_000, 64, 2_000, 2, knn),
    Case("All k against 30 fits", 20_000, 2, 5_000, 30, every_k),
    Case("All k against 1 search", 20_000, 2, 5_000, None, partial(every_k, once=True)),
]
# One of each kind, with scikit-learn's fastest setting, for memory at a larger size.
LARGE = [
    (Case("K-Means", 100_000, 16, 32, None, kmeans), "lloyd"),
    (Case("KNN", 200_000, 2, 20_000, None, knn), "kd_tree, n_jobs=2"),
    (Case("KNN", 10_000, 64, 1_000, None, knn), "brute, n_jobs=1"),
    (Case("Six silhouettes", 10_000, 16, 0, None, silhouettes), ""),
]

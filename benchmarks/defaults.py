"""The calls that people make: default settings on both sides, on many shapes.

Some rows are fixed. The others are drawn from a seed, so that nothing is tuned to them.
"""

from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator, default_rng
from sklearn import cluster, datasets, metrics, neighbors
from sklearn.model_selection import GridSearchCV

import byhand
from races import interleave

LIBRARIES = {
    "byhand": byhand,
    "scikit-learn": SimpleNamespace(
        KMeans=cluster.KMeans,
        KNeighborsClassifier=neighbors.KNeighborsClassifier,
        silhouette_score=metrics.silhouette_score,
    ),
}
Work = Callable[[int], Any]  # takes a random_state


class Shape(NamedTuple):
    call: str
    kind: str
    n: int
    d: int
    k: int  # clusters, or neighbours
    dtype: str = "float64"
    classes: int = 5

    @property
    def data(self) -> str:
        classes = f", {self.classes:,} classes" if self.classes > 5 else ""
        return f"{self.kind}, {self.n:,} × {self.d:,} {self.dtype}, k={self.k}{classes}"


def points(shape: Shape, rng: Generator) -> np.ndarray:
    n, d, groups = shape.n, shape.d, max(shape.k, 3)

    def blobs(spread: float, d: int = d) -> np.ndarray:
        centres = rng.normal(0, spread, (groups, d))
        return centres[rng.integers(groups, size=n)] + rng.normal(size=(n, d))

    def pixels() -> np.ndarray:
        image = datasets.load_sample_image("china.jpg").reshape(-1, 3)
        return image[rng.permutation(len(image))[:n]] / 255

    def one_hot() -> np.ndarray:
        return np.eye(10)[rng.integers(10, size=(n, d // 10))].reshape(n, d)

    def embeddings() -> np.ndarray:
        X = blobs(1, 24) @ rng.normal(size=(24, d)) + rng.normal(0, 4, (n, d))
        return X / np.linalg.norm(X, axis=1, keepdims=True)

    makers = {
        "blobs": lambda: blobs(6),
        "overlapping": lambda: blobs(4 / d**0.5),
        "noise": lambda: rng.normal(size=(n, d)),
        "uniform": lambda: rng.random((n, d)),
        "ratings": lambda: rng.integers(1, 6, (n, d + 1))[:, :d],
        "binary": lambda: rng.random((n, d)) < 0.3,
        "skewed": lambda: np.exp(blobs(1)),
        "plane": lambda: rng.random((n, 2)) @ rng.normal(size=(2, d)),
        "one-hot": one_hot,
        "embeddings": embeddings,
        "pixels": pixels,
        "wine": lambda: datasets.load_wine().data,
        "digits": lambda: datasets.load_digits().data,
    }
    return np.ascontiguousarray(makers[shape.kind](), shape.dtype)


def kmeans_work(library: Any, shape: Shape, X: np.ndarray) -> Work:
    if shape.call == "KMeans.fit":
        return lambda seed: library.KMeans(shape.k, random_state=seed).fit(X).inertia_
    if shape.call == "GridSearchCV":
        grid = {"n_clusters": range(2, shape.k + 1)}
        return lambda seed: GridSearchCV(library.KMeans(random_state=seed), grid).fit(X)
    start = byhand.KMeans(shape.k, random_state=0).fit(X[:5000]).cluster_centers_
    model = library.KMeans(shape.k, init=start.astype(X.dtype), max_iter=1)
    model.fit(X[:5000])
    if shape.call == "silhouette_score":
        labels = byhand.KMeans(shape.k, init=start, max_iter=1).fit_predict(X)
        return lambda _: library.silhouette_score(X, labels)
    method, _, one_row = shape.call.removeprefix("KMeans.").partition(", ")
    return lambda _: getattr(model, method)(X[:1] if one_row else X)


def knn_work(library: Any, shape: Shape, X: np.ndarray) -> Work:
    """A fifth of the rows, or 2,000, are the queries. Fitting is on the clock."""
    queries, X = np.split(X, [min(len(X) // 5, 2000)])
    y = default_rng(0).integers(shape.classes, size=len(X))
    model = library.KNeighborsClassifier(shape.k)
    method, _, one_row = shape.call.removeprefix("KNN.").partition(", ")
    if one_row:
        model.fit(X, y)
        return lambda _: getattr(model, method)(queries[:1])
    return lambda _: getattr(model.fit(X, y), method)(queries)


FIXED = [
    Shape("KMeans.fit", "wine", 178, 13, 3),
    Shape("KMeans.fit", "digits", 1797, 64, 10),
    Shape("KMeans.fit", "blobs", 100_000, 10, 10),
    Shape("KMeans.fit", "blobs", 1_000_000, 2, 8),
    Shape("KMeans.fit", "noise", 20_000, 20, 8),
    Shape("KMeans.fit", "pixels", 273_280, 3, 16),
    Shape("KMeans.fit", "embeddings", 10_000, 384, 50, "float32"),
    Shape("KMeans.fit", "overlapping", 20_000, 16, 500),
    Shape("GridSearchCV", "digits", 1797, 64, 6),
    Shape("KMeans.predict", "noise", 20_000, 500, 50),
    Shape("KMeans.predict, one row", "embeddings", 2000, 768, 50, "float32"),
    Shape("KMeans.transform", "noise", 20_000, 500, 50),
    Shape("silhouette_score", "overlapping", 4000, 500, 8),
    Shape("KNN.predict", "one-hot", 20_000, 100, 5),
    Shape("KNN.predict", "binary", 20_000, 30, 5),
    Shape("KNN.predict", "noise", 20_000, 300, 5),
    Shape("KNN.predict", "plane", 100_000, 14, 5),
    Shape("KNN.predict", "noise", 50_000, 8, 5, classes=10_000),
    Shape("KNN.predict, one row", "noise", 20_000, 300, 5),
    Shape("KNN.kneighbors", "noise", 20_000, 3, 300),
    Shape("KNN.kneighbors", "noise", 20_000, 50, 300),
]
KINDS = "blobs", "overlapping", "noise", "uniform", "ratings", "binary", "skewed"
# Each call's number of shapes, its largest k, and a rough count of scikit-learn's
# nanoseconds, by which shapes too slow to race are drawn again.
CALLS: dict[str, tuple[int, int, Callable[[int, int, int], float]]] = {
    "KMeans.fit": (14, 100, lambda n, d, k: n * (k + 10) * (d + 20) * 3),
    "KMeans.predict": (4, 100, lambda n, d, k: n * (k + 50) * (d + 5)),
    "KMeans.transform": (4, 100, lambda n, d, k: n * (k + 50) * (d + 30)),
    "silhouette_score": (4, 20, lambda n, d, k: n * n * (d + 200) / 20),
    "KNN.predict": (8, 30, lambda n, d, k: n * (d + 20) * 100),
    "KNN.predict_proba": (2, 30, lambda n, d, k: n * (d + 20) * 100),
    "KNN.kneighbors": (4, 300, lambda n, d, k: n * (d + 20) * 100),
}


def drawn(rng: Generator) -> Iterator[Shape]:
    """Sizes are uniform on a log scale."""
    for call, (count, most_k, nanoseconds) in CALLS.items():
        while count:
            low, high = np.log([100, 2, 2]), np.log([1_000_000, 1000, most_k])
            n, d, k = (round(x) for x in np.exp(rng.uniform(low, high)))
            kind, dtype = rng.choice(KINDS), rng.choice(["float32", "float64"])
            distinct = min(
                n, {"binary": 2.0, "ratings": 5.0}.get(kind, 1e6) ** min(d, 20)
            )
            if nanoseconds(n, d, k) < 6e8 and 4 * k <= distinct:
                count -= 1
                yield Shape(call, str(kind), n, d, k, str(dtype))


def race(shape: Shape, rng: Generator) -> dict[str, Any]:
    """A fit's time is partly luck, so it is the mean over three random states."""
    X, work = points(shape, rng), knn_work if "KNN" in shape.call else kmeans_work
    states = range(3 if shape.call == "KMeans.fit" else 1)
    works = {who: work(library, shape, X) for who, library in LIBRARIES.items()}
    runners = {who: lambda w=w: [w(s) for s in states] for who, w in works.items()}
    seconds, answers = interleave(runners, rounds=3)
    seconds = {who: total / len(states) for who, total in seconds.items()}
    row = {"call": shape.call, "data": shape.data, "seconds": seconds}
    if shape.call == "KMeans.fit":
        ours, theirs = map(np.mean, answers.values())
        row["wss_excess"] = float(ours / theirs - 1)
    return row


def run(seed: int) -> Iterator[dict[str, Any]]:
    rng = default_rng(seed)
    for shape in [*FIXED, *drawn(rng)]:
        yield race(shape, rng) | {"drawn": shape not in FIXED}

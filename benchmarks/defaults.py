"""The calls that people make: default settings on every side, on many shapes.

Some rows are fixed. The others are drawn from a seed, so that nothing is tuned to them.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator, default_rng
from sklearn import datasets
from sklearn.model_selection import GridSearchCV

import byhand
from peers import LIBRARIES
from races import interleave

CLOSE_WSS = 1.005  # a K-Means peer counts if its WSS is at most this times ours
Work = Callable[[int], Any]  # takes a random_state


class Shape(NamedTuple):
    """One call, and the kind and size of the data that it is raced on."""

    call: str
    kind: str
    n: int
    d: int
    k: int  # clusters, or neighbours
    dtype: str = "float64"
    classes: int = 5

    @property
    def data(self) -> str:
        """The data's description in the results."""
        classes = f", {self.classes:,} classes" if self.classes > 5 else ""
        return f"{self.kind}, {self.n:,} × {self.d:,} {self.dtype}, k={self.k}{classes}"


def points(shape: Shape, rng: Generator) -> np.ndarray:
    """Make or load the data of this shape."""
    n, d = shape.n, shape.d
    groups = max(shape.k, 3)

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


def kmeans_work(library: Any, shape: Shape, X: np.ndarray) -> Work | None:
    """Set up a K-Means or silhouette call, or return None if the library lacks it."""
    if shape.call == "KMeans.fit":
        return lambda seed: library.KMeans(shape.k, random_state=seed).fit(X)
    if shape.call == "GridSearchCV":
        model = library.KMeans(2, random_state=0)
        if not hasattr(model, "get_params"):
            return None
        search = GridSearchCV(model, {"n_clusters": range(2, shape.k + 1)})
        return lambda _: search.fit(X)
    if shape.call == "silhouette_score":
        if not hasattr(library, "silhouette_score"):
            return None
        labels = byhand.KMeans(shape.k, random_state=0).fit_predict(X)
        return lambda _: library.silhouette_score(X, labels)
    model = library.KMeans(shape.k, random_state=0).fit(X[:1000])
    method, _, one_row = shape.call.removeprefix("KMeans.").partition(", ")
    return lambda _: getattr(model, method)(X[:1] if one_row else X)


def knn_work(library: Any, shape: Shape, X: np.ndarray) -> Work:
    """Set up a KNN call. Fitting is timed too, unless the call asks about one row.

    A fifth of the rows, up to 2,000, are the queries, unless the call says fewer.
    """
    queries, X = np.split(X, [min(len(X) // 5, 2000)])
    y = default_rng(0).integers(shape.classes, size=len(X))
    method, _, few = shape.call.removeprefix("KNN.").partition(", ")

    def fit_and_get_method() -> Any:
        return getattr(library.KNeighborsClassifier(shape.k).fit(X, y), method)

    if few == "one row":
        answer = fit_and_get_method()
        return lambda _: answer(queries[:1])
    if few == "ten rows":
        queries = queries[:10]
    return lambda _: fit_and_get_method()(queries)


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
    Shape("KNN.predict", "digits", 1797, 64, 5),
    Shape("KNN.predict", "one-hot", 20_000, 100, 5),
    Shape("KNN.predict", "binary", 20_000, 30, 5),
    Shape("KNN.predict", "noise", 20_000, 300, 5),
    Shape("KNN.predict", "plane", 100_000, 14, 5),
    Shape("KNN.predict", "noise", 50_000, 8, 5, classes=10_000),
    Shape("KNN.predict, one row", "noise", 20_000, 300, 5),
    Shape("KNN.predict, ten rows", "noise", 100_000, 200, 5),
    Shape("KNN.predict, ten rows", "embeddings", 50_000, 384, 5, "float32"),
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
    "KNN.predict, ten rows": (2, 30, lambda n, d, k: n * (d + 20) * 30),
    "KNN.predict_proba": (2, 30, lambda n, d, k: n * (d + 20) * 100),
    "KNN.kneighbors": (4, 300, lambda n, d, k: n * (d + 20) * 100),
}


def draw_shape(call: str, most_k: int, rng: Generator) -> Shape:
    """Draw a shape whose sizes are uniform on a log scale."""
    least = np.log([100, 2, 2])
    most = np.log([1_000_000, 1000, most_k])
    n, d, k = (round(size) for size in np.exp(rng.uniform(least, most)))
    kind = str(rng.choice(KINDS))
    dtype = str(rng.choice(["float32", "float64"]))
    return Shape(call, kind, n, d, k, dtype)


def most_distinct_rows(shape: Shape) -> int:
    """Return how many different rows such data can have."""
    values = {"binary": 2, "ratings": 5}.get(shape.kind)
    return shape.n if values is None else min(shape.n, values**shape.d)


def drawn(rng: Generator) -> Iterator[Shape]:
    """Draw each call's shapes, but none too slow or with too few distinct rows."""
    for call, (count, most_k, nanoseconds) in CALLS.items():
        while count:
            shape = draw_shape(call, most_k, rng)
            is_quick = nanoseconds(shape.n, shape.d, shape.k) < 6e8
            if is_quick and 4 * shape.k <= most_distinct_rows(shape):
                count -= 1
                yield shape


def wss(X: np.ndarray, model: Any) -> float:
    """Measure a model's WSS ourselves, since some libraries add it up in float32."""
    own_centres = model.cluster_centers_.astype(float)[model.labels_]
    return float(np.sum((X - own_centres) ** 2))


def comparable(wss: dict[str, float]) -> list[str]:
    """Return the peers whose clusters are about as good as ours, or else the best."""
    peers = sorted(set(wss) - {"byhand"}, key=wss.__getitem__)
    close = [who for who in peers if wss[who] <= CLOSE_WSS * wss["byhand"]]
    return close or peers[:1]


def in_each_state(work: Work, states: int) -> list:
    """Do the work once with each of the first few random states."""
    return [work(state) for state in range(states)]


def race(shape: Shape, X: np.ndarray) -> dict[str, Any]:
    """Time the call in each library that has it, and name the fastest fair peer."""
    set_up = knn_work if "KNN" in shape.call else kmeans_work
    # A fit's time and WSS are partly luck, so they are means over three random states.
    states = 3 if shape.call == "KMeans.fit" else 1
    runners = {}
    for who, library in LIBRARIES.items():
        work = set_up(library, shape, X)
        if work is not None:
            runners[who] = partial(in_each_state, work, states)
    totals, answers = interleave(runners, rounds=3)
    seconds = {who: total / states for who, total in totals.items()}
    row = {"call": shape.call, "data": shape.data, "seconds": seconds}
    peers = [who for who in seconds if who != "byhand"]
    if shape.call == "KMeans.fit":
        means = {who: np.mean([wss(X, m) for m in answers[who]]) for who in answers}
        peers = comparable(means)
        row["wss_excess"] = means["byhand"] / means["scikit-learn"] - 1
        row["wss_over_ours"] = {who: means[who] / means["byhand"] - 1 for who in means}
    row["peer"] = min(peers, key=seconds.__getitem__)
    return row


def run(seed: int) -> Iterator[dict[str, Any]]:
    """Race the fixed shapes, and then those drawn from this seed."""
    rng = default_rng(seed)
    for shape in [*FIXED, *drawn(rng)]:
        row = race(shape, points(shape, rng))
        row["drawn"] = shape not in FIXED
        yield row

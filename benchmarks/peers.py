"""The libraries that race, each behind scikit-learn's names. Absent ones sit out."""

from importlib import import_module
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from sklearn import cluster, metrics, neighbors

import byhand


def optional(name: str) -> Any:
    """Import a module, or return None if its package is not installed."""
    package = name.split(".")[0]
    return import_module(name) if find_spec(package) else None


faiss = optional("faiss")
pykdtree = optional("pykdtree.kdtree")


class FaissKMeans:
    """faiss.Kmeans as it comes: 25 rounds on at most 256 rows a cluster."""

    def __init__(self, n_clusters: int, random_state: int) -> None:
        self.k = n_clusters
        self.seed = random_state

    def fit(self, X: np.ndarray) -> Self:
        """Find the centres, and then label every row, as scikit-learn's fit does."""
        rough = np.asarray(X, np.float32)
        # This minimum only silences a warning about small tables.
        options = {"seed": self.seed, "min_points_per_centroid": 1}
        self.model = faiss.Kmeans(X.shape[1], self.k, **options)
        self.model.train(rough)
        self.cluster_centers_ = self.model.centroids
        self.labels_ = self.predict(rough)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the nearest centre of each row."""
        _, nearest = self.model.index.search(X, 1)
        return nearest[:, 0]

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Return the distance from each row to each centre."""
        squares = faiss.pairwise_distances(X, self.cluster_centers_)
        return np.sqrt(squares.clip(min=0))


class FaissNeighbours:
    """faiss' exhaustive index, with the vote in NumPy. Classes count from 0."""

    def __init__(self, n_neighbors: int) -> None:
        self.k = n_neighbors

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        """Put the training set in the index."""
        self.y = y
        self.index = faiss.IndexFlatL2(X.shape[1])
        self.index.add(X)
        return self

    def kneighbors(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances and ids of the nearest rows."""
        squares, rows = self.index.search(X, self.k)
        return np.sqrt(squares), rows

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the class of the neighbour that most others agree with."""
        _, rows = self.index.search(X, self.k)
        votes = self.y[rows]
        support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
        return votes[np.arange(len(X)), support.argmax(axis=1)]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """Return each class's share of the vote."""
        _, rows = self.index.search(X, self.k)
        votes = self.y[rows]
        return (votes[:, :, None] == np.arange(self.y.max() + 1)).mean(axis=1)


LIBRARIES: dict[str, Any] = {
    "byhand": byhand,
    "scikit-learn": SimpleNamespace(
        KMeans=cluster.KMeans,
        KNeighborsClassifier=neighbors.KNeighborsClassifier,
        silhouette_score=metrics.silhouette_score,
    ),
}
if find_spec("sklearnex"):
    LIBRARIES["scikit-learn-intelex"] = SimpleNamespace(
        KMeans=import_module("sklearnex.cluster").KMeans,
        KNeighborsClassifier=import_module("sklearnex.neighbors").KNeighborsClassifier,
    )
if faiss:
    LIBRARIES["faiss"] = SimpleNamespace(
        KMeans=FaissKMeans, KNeighborsClassifier=FaissNeighbours
    )

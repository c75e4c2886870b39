"""Right answers to the exercises, in plain loops, unlike the chapters' own."""

import math
from collections import Counter

import numpy as np


def squared_distances(A, B):
    return [
        [sum((p - q) ** 2 for p, q in zip(a, b, strict=True)) for b in B] for a in A
    ]


def assign(X, centroids):
    return [row.index(min(row)) for row in squared_distances(X, centroids)]


def update(X, labels, k):
    sums = np.zeros((k, X.shape[1]))
    for point, label in zip(X, labels, strict=True):
        sums[label] += point
    return sums / np.bincount(labels)[:, None]


def wss(X, labels, centroids):
    return sum(math.dist(x, centroids[j]) ** 2 for x, j in zip(X, labels, strict=True))


def plus_plus_start(X, k, rng):
    rows = [rng.integers(len(X))]
    while len(rows) < k:
        totals = np.cumsum([min(row) for row in squared_distances(X, X[rows])])
        rows.append(np.searchsorted(totals, rng.random() * totals[-1], side="right"))
    return [X[row] for row in rows]


def silhouettes(X, labels):
    scores = []
    for i, own in enumerate(labels):
        gaps = np.linalg.norm(X - X[i], axis=1)
        mates = np.delete(gaps, i)[np.delete(labels, i) == own]
        b = min(gaps[labels == other].mean() for other in set(labels) - {own})
        scores.append((b - mates.mean()) / max(mates.mean(), b) if len(mates) else 0)
    return scores


def vote(distances, classes, k):
    voters = [
        c for d, c in zip(distances, classes, strict=True) if d <= distances[k - 1]
    ]
    ranking = []
    for voted, count in Counter(voters).items():
        members = [d for d, c in zip(distances, classes, strict=True) if c == voted]
        ranking.append((-count, [*members, math.inf], voted))
    return min(ranking)[2]


def knn_predict(X, y, queries, k):
    predictions = []
    for query in queries:
        distances = ((X - query) ** 2).sum(axis=1)
        order = np.argsort(distances)
        predictions.append(vote(distances[order], y[order], k))
    return predictions


def leave_one_out(X, y, ks):
    def right(i, k):
        others = np.arange(len(X)) != i
        return knn_predict(X[others], y[others], X[[i]], k)[0] == y[i]

    return [100 * sum(right(i, k) for i in range(len(X))) / len(X) for k in ks]

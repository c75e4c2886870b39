"""The exercises, in order, as the page and the notebook put them."""

from byhand.practice import clustering, seeding, voting
from byhand.practice.marking import Exercise

IN_ORDER = [
    Exercise(
        "squared_distances(A: Points, B: Points) -> Points",
        "A table whose entry [i, j] is the squared distance from A[i] to B[j].",
        "`A` and `B` have a row for each point and a column for each coordinate. "
        "There may be any number of columns, here and in the later exercises. "
        "Return the table of squared straight-line distances, with a row for each "
        "point of `A` and a column for each point of `B`.",
        "Two loops will do. Or let NumPy broadcast: `A[:, None] - B` holds every "
        "difference, with the coordinates along its last axis.",
        clustering.squared_distances,
    ),
    Exercise(
        "assign(X: Points, centroids: Points) -> Labels",
        "For each point, the number of its nearest centroid.",
        "Give each point of `X` the number of the centroid that is nearest to it, "
        "counting from 0.",
        "You have `squared_distances` now. `argmin` finds where the least value is, "
        "along the axis that you name.",
        clustering.assign,
    ),
    Exercise(
        "update(X: Points, labels: Labels, k: int) -> Points",
        "The mean of each of the k clusters.",
        "Return `k` centroids, where row `j` is the mean of the points whose label is "
        "`j`. No cluster is empty.",
        "`X[labels == j]` holds the points of cluster `j`. Their mean has one number "
        "for each column.",
        clustering.update,
    ),
    Exercise(
        "wss(X: Points, labels: Labels, centroids: Points) -> float",
        "The sum of squared distances from each point to its own centroid.",
        "Return the within-cluster sum of squares: add up the squared distance from "
        "each point to the centroid that its label names.",
        "`centroids[labels]` has the shape of `X`, and holds the centroid of each row.",
        clustering.wss,
    ),
    Exercise(
        "plus_plus_start(X: Points, k: int, rng: Generator) -> Points",
        "k rows of X, each likely to be far from those drawn before it.",
        "Draw `k` rows of `X` by k-means++, using `rng`. All points have the same "
        "chance to be first. After that, a point's chance is proportional to its "
        "squared distance from the nearest row drawn so far.",
        "`rng.choice(len(X), p=weights / weights.sum())` draws one row number.",
        seeding.plus_plus_start,
    ),
    Exercise(
        "silhouettes(X: Points, labels: Labels) -> Values",
        "The silhouette of every point.",
        "Score each point `(b - a) / max(a, b)`, where `a` is its mean distance to the "
        "other points of its cluster, and `b` is the least of its mean distances to "
        "each other cluster. A point alone in its cluster scores 0.",
        "Start from `np.sqrt(squared_distances(X, X))` and go row by row. A point is "
        "at distance 0 from itself, which adds nothing to a sum but does add to a "
        "count.",
        clustering.silhouettes,
    ),
    Exercise(
        "vote(distances: Values, classes: Labels, k: int) -> int",
        "The class that the k nearest elect.",
        "The neighbours come sorted, nearest first, with classes numbered from 0. "
        "Return the commonest class among the first `k`. Break a tie as you like: the "
        "chapter uses `distances` to favour the class with the nearest member.",
        "`np.bincount` counts how often each number occurs.",
        voting.vote,
    ),
    Exercise(
        "knn_predict(X: Points, y: Labels, queries: Points, k: int) -> Labels",
        "The predicted class of each query.",
        "The points `X` have the classes `y`. For each row of `queries`, return the "
        "class that its `k` nearest points elect.",
        "`argsort` gives the order of one query's distances. Put the distances and `y` "
        "in that order, and call your `vote`.",
        voting.knn_predict,
    ),
    Exercise(
        "leave_one_out(X: Points, y: Labels, ks: list[int]) -> Values",
        "For each k, the percentage of points predicted rightly from all the others.",
        "Hide each point in turn, and predict its class from the rest. For each `k` in "
        "`ks`, return the percentage of points that come out right.",
        "`np.delete(X, i, axis=0)` is `X` without row `i`, and `X[[i]]` is that row as "
        "a table of one query.",
        voting.leave_one_out,
    ),
]
EXERCISES = {exercise.name: exercise for exercise in IN_ORDER}

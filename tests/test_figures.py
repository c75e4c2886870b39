"""Where the figures put points, and which colours they give them."""

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.random import default_rng
from sklearn.decomposition import PCA

from byhand.figures import choosing, clusters, steps, style
from byhand.figures.plane import Plane, in_two_columns
from byhand.prose import axis_names

import kmeans
from helpers import column


def test_two_columns_are_drawn_as_they_are():
    X = default_rng(0).normal(5, 2, (30, 2))
    plane = Plane(X, ["a", "b"])
    assert np.array_equal(plane.dots, X)
    assert (plane.names, plane.remark) == (["a", "b"], "")


def test_more_columns_are_drawn_on_their_principal_components():
    X = default_rng(0).normal(size=(50, 4)) * [0, 0, 1, 3] + 9
    plane, theirs = Plane(X, list("abcd")), PCA(2).fit(X)
    assert np.allclose(abs(plane.dots), abs(theirs.transform(X)))
    assert plane.names[0] == f"Component 1 ({theirs.explained_variance_ratio_[0]:.0%})"
    assert np.allclose(plane(X.mean(axis=0)), 0)


def test_repeated_rows_are_set_apart():
    ratings = default_rng(0).integers(1, 6, (600, 2)).astype(float)
    plane = Plane(ratings, ["a", "b"])
    assert len(np.unique(plane.dots, axis=0)) == 600 and "apart" in plane.remark
    assert np.array_equal(plane.dots.round(), ratings)


def test_the_same_clusters_get_the_same_colours():
    X = column(0, 1, 10, 11, 20, 21)
    model, fit = (kmeans.settle(X, X[rows]) for rows in ([0, 2, 4], [2, 4, 0]))
    labels, centroids = clusters.matched(fit, model)
    assert np.array_equal(labels, model.labels)
    assert np.array_equal(centroids, model.centroids)


def test_the_run_on_show_ends_lowest_and_is_numbered_from_the_left():
    X = column(0, 1, 10, 11, 20, 21)
    stuck, good = (list(kmeans.lloyd(X, X[rows])) for rows in ([0, 1, 3], [2, 4, 0]))
    last = steps.worth_watching([stuck, good])[-1]
    assert stuck[-1].wss > last.wss == 1.5
    assert last.labels.tolist() == [0, 0, 1, 1, 2, 2]
    assert last.centroids.ravel().tolist() == [0.5, 10.5, 20.5]


@pytest.mark.parametrize(
    ("centroids", "count"),
    [
        ([[0, 0]], 0),
        ([[0, 0], [1, 0], [3, 0]], 2),
        ([[0, 0], [0, 0], [1, 2]], 1),
        ([[0, 0], [4, 0], [2, 4], [2, 1]], 6),
    ],
)
def test_a_border_is_equally_far_from_its_two_nearest_centroids(centroids, count):
    centroids, ax = np.array(centroids) + 1e6, Figure().add_subplot()
    ax.scatter(*centroids.T)
    clusters.draw_borders(ax, centroids)
    edges = ax.collections[-1].get_segments()
    assert len(edges) == count
    for ends in edges:
        apart = np.sort(kmeans.squared_distances(ends, np.unique(centroids, axis=0)))
        assert np.allclose(apart[:, 0], apart[:, 1])


def test_twenty_clusters_have_twenty_colours_and_thirty_classes_thirty_looks():
    assert len({style.colour(group) for group in range(20)}) == 20
    assert (
        len({(style.colour(group), style.marker(group)) for group in range(30)}) == 30
    )


def test_names_with_dollars_stay_text_in_a_pyplot_figure():
    name = r"$10 \to_ $20"  # as a formula, this would not parse
    with matplotlib.rc_context(style.PYPLOT_STYLE):
        figure = Figure()
        figure.add_subplot().scatter([0], [0], label=name)
        style.labelled(figure, [name, name]).draw_without_rendering()
    assert figure.legends[0].get_texts()[0].get_text() == name


@pytest.mark.parametrize("name", [r"$10 \to_ $20", r"a \$ b $", "_other"])
def test_a_name_as_typed_is_drawn_as_plain_text_would_be(name):
    with matplotlib.rc_context(style.PYPLOT_STYLE):
        ax = Figure().add_subplot()
        ax.scatter([0], [0], label=style.as_typed(name))
        (entry,) = ax.legend().get_texts()
        entry.set_text(entry.get_text().strip())
        plain = ax.text(0, 0, name, parse_math=False)
        widths = [text.get_window_extent().width for text in (entry, plain)]
    assert widths[0] == pytest.approx(widths[1])


def test_a_curve_is_broken_where_k_was_not_measured():
    ax = Figure().add_subplot()
    choosing.draw_curve(ax, {1: 9.0, 2: 4.0, 5: 1.0})
    assert np.array_equal(ax.lines[0].get_ydata(), [9, 4, np.nan, np.nan, 1], True)


def test_the_widest_column_does_not_take_over_a_standardised_projection():
    X = np.random.default_rng(0).normal(size=(200, 3)) * [1, 1, 1000]
    _, as_measured, _ = in_two_columns(X, "abc")
    _, standardised, _ = in_two_columns(X, "abc", standardise=True)
    assert "(100%)" in as_measured and "(3" in standardised
    dots, _, _ = in_two_columns(X[:, 1:], "bc", standardise=True)
    assert np.array_equal(dots, X[:, 1:])


def test_an_underscore_at_the_end_of_a_name_stays():
    assert axis_names(["_b", "body_mass_g", "c_"]) == ["_b", "Body mass (g)", "C_"]

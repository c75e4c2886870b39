"""The sections of the report on a classifier. Its findings have a file of their own."""

import numpy as np

from byhand.figures import accuracy
from byhand.prose import grid, say
from byhand.study.classification import Classification, Prediction
from byhand.study.report.classify_findings import beats_baseline, findings, percent
from byhand.study.report.sections import (
    MOST_LISTED,
    Exhibit,
    Section,
    account_of_rows,
    names,
    only,
    the_data,
)

MOST_CLASSES_DRAWN = 20  # in the confusion matrix


def choice(study: Classification) -> Section:
    """Explain how k and the distance were chosen, and draw their scores."""
    test_share = len(study.test) / len(study.y)
    levels = len(study.distances.levels)
    sampled = f"A seeded sample of {study.validated:,} rows is scored."
    cut = f"Only the {levels} most telling of the categories' values are used."
    text = say(f"""The test rows, {percent(test_share, 0)} of the rows in use, take no
        part in any choice. The {len(study.train):,} training rows are split into
        {len(study.folds)} folds, and each is predicted from the others, which alone set
        the scales, the weights and the medians that fill in missing values. The best of
        many tries may flatter, which is why we report the test rows' score.
        {only(study.validated < len(study.train), sampled)}
        {only(levels == study.distances.most_levels, cut)}""")

    best = study.validation[study.distance]
    chosen_first = {study.distance: best} | study.validation
    percentages = {name: 100 * curve for name, curve in chosen_first.items()}
    ks = range(1, len(best) + 1)
    figure = Exhibit(
        accuracy.against_k(ks, percentages, [study.k]),
        "Cross-validated accuracy against k, on the training rows.",
        "Line chart of cross-validated accuracy against k, for each distance.",
    )
    return Section("How many neighbours, and how near?", [text, figure])


def weights(study: Classification) -> Section:
    """List each feature's relevance, and its weight in the distance."""
    features = study.data.features
    distances = study.distances
    relevance = np.bincount(distances.feature, distances.relevance, len(features))
    most_relevant = np.argsort(-relevance, kind="stable")[:MOST_LISTED]
    rows = [
        (features[j], f"{relevance[j]:.1%}", f"{study.weights[features[j]]:.1%}")
        for j in most_relevant
    ]
    doubt = "Since KNN shows no clear gain on the baseline, this may be chance."
    text = say(f"""A feature's **relevance** is its share in the splits of a small
        forest of decision trees, grown on the training rows. The weighted distances
        stretch each column by it. Its **weight** is its average share of the distance
        in use, the {study.distance} one. Features that say the same thing share their
        relevance, and none of this shows a cause.
        {only(not beats_baseline(study), doubt)}
        {only(len(features) > MOST_LISTED, f"The table stops after {MOST_LISTED}.")}""")
    table = grid(["Feature", "Relevance", "Weight"], rows)
    return Section("Which features matter?", [text, table])


def share_of_rows(right: int, rows: int) -> str:
    """Write a share with its base, such as `75% of 12`."""
    return f"{percent(right / rows, 0)} of {rows:,}" if rows else "no rows"


def recall_interval(study: Classification, c: int) -> str:
    """Write the 95% interval of a class's recall, or "" if it has no test rows."""
    in_class = study.y[study.test] == c
    if not in_class.any():
        return ""
    low, high = study.interval(in_class)
    return f"{percent(low, 0)} to {percent(high, 0)}"


def confusion_figure(study: Classification) -> Exhibit:
    """Draw the confusion matrix of the largest classes."""
    tested = study.confusion.sum(axis=1)
    largest = np.argsort(-tested, kind="stable")[:MOST_CLASSES_DRAWN]
    shown = np.sort(largest)
    counts = study.confusion[np.ix_(shown, shown)]
    caption = "The test rows' confusion matrix. The diagonal is right."
    if len(shown) < len(study.classes):
        caption += f" Only the {len(shown)} largest classes are drawn."
    return Exhibit(
        accuracy.confusion(counts, study.classes[shown].tolist()),
        caption,
        "Grid of counts, by true class and predicted class.",
    )


def mistakes(study: Classification) -> Section:
    """List each class's recall and precision, and draw the confusion matrix."""
    right = study.confusion.diagonal()
    tested = study.confusion.sum(axis=1)
    predicted = study.confusion.sum(axis=0)
    rows = []
    for c, name in enumerate(study.classes):
        recall = share_of_rows(right[c], tested[c])
        precision = share_of_rows(right[c], predicted[c])
        rows.append([name, recall, recall_interval(study, c), precision])
    grouped = "Rows that stay together count for less in the intervals."
    text = say(f"""A class's **recall** is the share of its test rows that are found.
        Its **precision** is the share that are right, of the rows predicted as it.
        `result.rows` has each row's prediction, from a model that had not seen it.
        {only(study.repeats, grouped)}""")
    table = grid(["Class", "Recall", "Its 95% interval", "Precision"], rows)
    return Section("Where it goes wrong", [text, table, confusion_figure(study)])


def predictions(new: Prediction) -> Section:
    """Count the new rows by predicted class, and say how they were read."""
    winners, counts = np.unique(new.votes["winner"], return_counts=True)
    rows = [
        (new.study.classes[c], f"{count:,}")
        for c, count in zip(winners, counts, strict=True)
    ]
    text = f"""`result.predictions` has the rows of {names([new.data.table.path.name])},
        predicted from all the labelled rows with the same k and kind of distance."""
    account = account_of_rows(new.data, new.data.notes + new.data.warnings)
    table = grid(["Predicted class", "Rows"], rows)
    return Section("Predictions", [say(text), account, table])


def sections(study: Classification, new: Prediction | None) -> list[Section]:
    """Return the whole report, in order."""
    report = [
        findings(study, new),
        the_data(study.data, study.standardise),
        choice(study),
    ]
    if study.weighs:
        report.append(weights(study))
    report.append(mistakes(study))
    if new:
        report.append(predictions(new))
    return report

"""What the report says about a classifier."""

from collections import Counter

import numpy as np

from byhand.figures import accuracy
from byhand.prose import counted, grid, literal, say
from byhand.study.classification import Classification, Prediction
from byhand.study.sections import (
    Exhibit,
    Section,
    account_of_rows,
    bullets,
    in_brief,
    names,
)

MANY_COPIES = 0.75  # distinct rows, as a share of all, below which the findings say so
DRAWN = 20  # classes in the confusion matrix


def class_name(study: Classification, number: int | np.integer) -> str:
    return names([study.classes[number]])


def how_chosen(study: Classification) -> str:
    if study.asked_k:
        return f"We use **k = {study.k}** because you asked for it."
    return f"Cross-validation on the training rows chose **k = {study.k}**."


def against_baseline(study: Classification) -> str:
    summary = study.summary()
    (low, high), baseline = summary["interval"], summary["baseline"]
    verdict = "**KNN is not clearly better than that.**"
    # A test set of few distinct rows may be short of the majority class.
    if low > max(baseline, np.mean(study.y == study.majority)):
        verdict = "KNN does clearly better."
    elif high < baseline:
        verdict = "**KNN does worse than that.**"
    return f"""The baseline, always giving the majority class of the training rows
        ({class_name(study, study.majority)}), scores {baseline:.1%}. {verdict}"""


def about_copies(study: Classification) -> str:
    distinct = study.groups.max() + 1
    if distinct > MANY_COPIES * len(study.y):
        return ""
    return f"""**The {len(study.y):,} rows hold only {distinct:,} different sets of
        feature values**, so the test above asks about values never seen before. That is
        right if the repeats are copies. If they are separate cases that happen to
        match, as with ratings, it is too harsh: letting each row learn from all the
        others gives {study.with_copies():.1%}."""


def findings(study: Classification) -> Section:
    summary, tested = study.summary(), study.confusion.sum(axis=1)
    low, high = summary["interval"]
    recall = np.where(tested > 0, study.confusion.diagonal() / np.maximum(tested, 1), 1)
    hardest = recall.argmin()
    weakest = f"""The hardest class is {class_name(study, hardest)}:
        KNN finds {study.confusion[hardest, hardest]:,} of its
        {counted(tested[hardest], "test row")}."""
    return Section(
        "Findings",
        [
            bullets(
                f"""**KNN predicts {literal(study.data.target)} rightly for
                {summary["accuracy"]:.1%}** of {counted(len(study.test), "test row")},
                with a 95% interval from {low:.1%} to {high:.1%}.""",
                against_baseline(study),
                about_copies(study),
                how_chosen(study),
                weakest * bool(recall.min() < 1),
                in_brief(study.data),
            )
        ],
    )


def choice(study: Classification) -> Section:
    curve, copies = study.validation, len(study.y) - study.groups.max() - 1
    best = max(curve, key=curve.__getitem__)
    repeats = f"""The features of {counted(copies, "row")} repeat an earlier row's. Such
        duplicates always stay on one side of a split, since a row that meets its own
        copy is no test, and they do not narrow the interval."""
    sampled = f"a seeded sample of {len(study.validated):,} of " * (
        len(study.validated) < len(study.train)
    )
    scaled = "Standardising is fitted inside each fold." * study.standardise
    edge = "That is the largest tried, so a larger `--k` may do better." * (
        best == max(curve) > 1
    )
    return Section(
        "How many neighbours?",
        [
            say(
                f"""First we put away {counted(len(study.test), "test row")}: about a
                quarter of the distinct rows of each class. They take no part in
                choosing k, and are used once. {repeats * bool(copies)}""",
                f"""Then {sampled}the {len(study.train):,} training rows are dealt into
                {len(study.folds(study.validated))} folds, and each fold is predicted
                from the others. {scaled} The best score is {curve[best]:.1%}, first
                reached at k = {best}. {edge} As the best of {len(curve)} tries it may
                flatter, which is why we report the test rows' score.
                {how_chosen(study) if study.asked_k else ""}""",
            ),
            Exhibit(
                accuracy.against_k(
                    list(curve), {"": 100 * np.array(list(curve.values()))}, [study.k]
                ),
                "Cross-validated accuracy against k."
                + " The ring marks the k in use." * (study.k in curve),
                "Line chart of cross-validated accuracy against k.",
            ),
        ],
    )


def recall_row(study: Classification, c: int) -> tuple[str, ...]:
    tested, rows = study.confusion[c].sum(), f"{np.sum(study.y == c):,}"
    if not tested:
        return study.classes[c], rows, "0", "", ""
    low, high = study.interval(study.y[study.test] == c)
    recall = study.confusion[c, c] / tested
    return (
        study.classes[c],
        rows,
        f"{tested:,}",
        f"{recall:.0%}",
        f"{low:.0%} to {high:.0%}",
    )


def mistakes(study: Classification) -> Section:
    wrong = study.confusion - np.diag(study.confusion.diagonal())
    true, said = np.unravel_index(wrong.argmax(), wrong.shape)
    commonest = f"""The commonest mistake is to take {class_name(study, true)} for
        {class_name(study, said)}, in {counted(wrong.max(), "test row")}."""
    shown = np.sort(np.argsort(-study.confusion.sum(axis=1), kind="stable")[:DRAWN])
    cut = f" Only the {DRAWN} largest classes are drawn." * (len(study.classes) > DRAWN)
    return Section(
        "Where it goes wrong",
        [
            say(commonest if wrong.any() else "No test row is predicted wrongly."),
            Exhibit(
                accuracy.confusion(
                    study.confusion[np.ix_(shown, shown)], study.classes[shown].tolist()
                ),
                "The test rows' confusion matrix. The diagonal is right." + cut,
                "Grid of counts, by true class and predicted class.",
            ),
            say("""A class's **recall** is the share of its test rows that are found. A
                rare class can be missed altogether while the accuracy looks fine."""),
            grid(
                ["Class", "Rows", "Tested", "Recall", "95% interval"],
                [recall_row(study, c) for c in range(len(study.classes))],
            ),
            say("""`rows.csv` has a prediction for every row in use, each from a model
                that had not seen that row."""),
        ],
    )


def predictions(new: Prediction) -> Section:
    counts = [(name, f"{count:,}") for name, count in Counter(new.labels).most_common()]
    return Section(
        "Predictions",
        [
            say(f"""`predictions.csv` has the rows of
                {names([new.data.table.path.name])}, predicted from all the labelled
                rows with the same k."""),
            *account_of_rows(new.data),
            grid(["Predicted class", "Rows"], counts),
        ],
    )

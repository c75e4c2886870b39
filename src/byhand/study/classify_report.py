"""What the report says about a classifier."""

from collections import Counter

import numpy as np

from byhand.figures import accuracy
from byhand.prose import counted, grid, literal, say
from byhand.study.classification import Classification, Prediction
from byhand.study.sections import (
    MOST_WARNINGS,
    Exhibit,
    Section,
    account_of_rows,
    bullets,
    in_brief,
    names,
    noted,
    only,
)

MANY_REPEATS = 0.75  # distinct rows, as a share of all, below which the findings say so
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


def about_repeats(study: Classification) -> str:
    n, cases = len(study.y), study.cases.max() + 1
    distinct = study.patterns.max() + 1
    if distinct > MANY_REPEATS * n:
        return ""
    how = f"""Some repeat more often than chance explains, so they count as copies and
        stay on one side of the split. That leaves {counted(cases, "separate case")}."""
    if cases == n:
        how = """With so few values, rows match by chance, as a new row from the same
            source would. So each counts as a case of its own."""
    return f"The {n:,} rows hold only {distinct:,} different sets of values. {how}"


def about_subjects(study: Classification) -> str:
    return only(
        study.subjects,
        f"""Rows with the same {names(study.subjects)} share their class, so they stay
        on one side of every split. The score is for a new one, and rests on
        {counted(len(np.unique(study.groups[study.test])), "separate test case")}.""",
    )


def about_new_rows(new: Prediction | None) -> list[str]:
    warnings = new.data.warnings[:MOST_WARNINGS] if new else []
    return [f"**Rows to predict:** {noted(warning)}" for warning in warnings]


def weak_spots(study: Classification) -> list[str]:
    right, tested = study.confusion.diagonal(), study.confusion.sum(axis=1)
    said = study.confusion.any(axis=0)
    never, untested = study.classes[~said], study.classes[tested == 0]
    recall = np.where((tested > 0) & said, right / np.maximum(tested, 1), 1)
    hardest = recall.argmin()
    return [
        only(
            len(never),
            f"""**KNN never predicts {len(never)} of the {len(said)} classes** for a
            test row: {names(never.tolist(), 12)}.""",
        ),
        only(len(untested), f"No test row is of class {names(untested.tolist(), 12)}."),
        only(
            recall.min() < 1,
            f"""{"Of the others, the" if len(never) else "The"} hardest class is
            {class_name(study, hardest)}: KNN finds {right[hardest]:,} of its
            {counted(tested[hardest], "test row")}.""",
        ),
    ]


def about_giveaways(study: Classification) -> str:
    found = study.giveaways()
    return only(
        found,
        f"""**The class can be read off {names(found)} alone.** If that is not known
        beforehand for a new row, leave it out with `exclude=`.""",
    )


def findings(study: Classification, new: Prediction | None = None) -> Section:
    summary = study.summary()
    low, high = summary["interval"]
    return Section(
        "Findings",
        [
            bullets(
                f"""**KNN predicts {literal(study.data.target)} rightly for
                {summary["accuracy"]:.1%}** of {counted(len(study.test), "test row")},
                with a 95% interval from {low:.1%} to {high:.1%}.""",
                against_baseline(study),
                about_giveaways(study),
                *weak_spots(study),
                about_subjects(study),
                about_repeats(study),
                how_chosen(study),
                *in_brief(study.data),
                *about_new_rows(new),
            )
        ],
    )


def choice(study: Classification) -> Section:
    curve, copies = study.validation, len(study.y) - study.cases.max() - 1
    best = max(curve, key=curve.__getitem__)
    copied = f"""Likely copies of earlier rows, here {copies:,},
        stay on one side of every split, since a row that meets its own copy is no test,
        and they do not narrow the interval."""
    sampled = only(
        len(study.validated) < len(study.train),
        f"a seeded sample of {len(study.validated):,} of ",
    )
    edge = only(
        best == max(curve) > 1,
        "That is the largest tried, so a larger `k=` may do better.",
    )
    return Section(
        "How many neighbours?",
        [
            say(
                f"""First we put away {counted(len(study.test), "test row")}: about a
                quarter of each class. They take no part in
                choosing k, and are used once. {only(copies, copied)}""",
                f"""Then {sampled}the {len(study.train):,} training rows are dealt into
                {len(study.folds(study.validated))} folds, and each fold is predicted
                from the others. Any scaling and filling of gaps is fitted inside each
                fold. The best score is {curve[best]:.1%}, first
                reached at k = {best}. {edge} As the best of {len(curve)} tries it may
                flatter, which is why we report the test rows' score.
                {how_chosen(study) if study.asked_k else ""}""",
            ),
            Exhibit(
                accuracy.against_k(
                    list(curve), {"": 100 * np.array(list(curve.values()))}, [study.k]
                ),
                "Cross-validated accuracy against k."
                + only(study.k in curve, " The ring marks the k in use."),
                "Line chart of cross-validated accuracy against k.",
            ),
        ],
    )


def class_row(study: Classification, c: int) -> list[str]:
    tested, said = study.confusion[c].sum(), study.confusion[:, c].sum()
    right, recall = study.confusion[c, c], ["", ""]
    if tested:
        low, high = study.interval(study.y[study.test] == c)
        recall = [f"{right / tested:.0%}", f"{low:.0%} to {high:.0%}"]
    precision = f"{right / said:.0%}" if said else "never predicted"
    return [study.classes[c], f"{tested:,}", *recall, precision]


def mistakes(study: Classification) -> Section:
    wrong = study.confusion - np.diag(study.confusion.diagonal())
    true, said = np.unravel_index(wrong.argmax(), wrong.shape)
    commonest = f"""The commonest mistake is to take {class_name(study, true)} for
        {class_name(study, said)}, in {counted(wrong.max(), "test row")}."""
    shown = np.sort(np.argsort(-study.confusion.sum(axis=1), kind="stable")[:DRAWN])
    cut = only(study.classes[DRAWN:].size, f" Only the {DRAWN} largest are drawn.")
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
            say("""A class's **recall** is the share of its test rows that are found.
                Its **precision** is the share that are right, of the rows predicted as
                it. A rare class can be missed while the accuracy looks fine."""),
            grid(
                ["Class", "Test rows", "Recall", "95% interval", "Precision"],
                [class_row(study, c) for c in range(len(study.classes))],
            ),
            say("""`result.rows` has a prediction for each row in use, from a model
                that had not seen that row, and the winner's share of the vote."""),
        ],
    )


def predictions(new: Prediction) -> Section:
    counts = [(name, f"{count:,}") for name, count in Counter(new.labels).most_common()]
    return Section(
        "Predictions",
        [
            say(f"""`result.predictions` has the rows of
                {names([new.data.table.path.name])}, predicted from all the labelled
                rows with the same k."""),
            *account_of_rows(new.data, new.data.notes + new.data.warnings),
            grid(["Predicted class", "Rows"], counts),
        ],
    )


def sections(study: Classification, new: Prediction | None) -> list[Section]:
    parts = [findings(study, new), choice(study), mistakes(study)]
    return [*parts, predictions(new)] if new else parts

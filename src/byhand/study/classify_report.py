"""What the report says about a classifier."""

import numpy as np

from byhand.figures import accuracy
from byhand.prose import counted, grid, listed, literal, say
from byhand.study.classification import TRIED_K, Classification, Prediction
from byhand.study.classification.distances import PLAIN
from byhand.study.sections import (
    MOST_LISTED,
    MOST_WARNINGS,
    Exhibit,
    Section,
    account_of_rows,
    bullets,
    in_brief,
    names,
    noted,
    only,
    the_data,
)

MANY_REPEATS = 0.75  # distinct rows, as a share of all, below which the findings say so
DRAWN = 20  # classes in the confusion matrix


def class_name(study: Classification, number: int | np.integer) -> str:
    return names([study.classes[number]])


def beats_baseline(study: Classification) -> bool:
    # A test set of few distinct rows may be short of the majority class.
    summary, overall = study.summary(), np.mean(study.y == study.majority)
    return summary["interval"][0] > max(summary["baseline"], overall)


def against_baseline(study: Classification) -> str:
    summary = study.summary()
    baseline, verdict = summary["baseline"], "**KNN is not clearly better than that.**"
    if beats_baseline(study):
        verdict = "KNN does clearly better."
    elif summary["interval"][1] < baseline:
        verdict = "**KNN does worse than that.**"
    return f"""The baseline, always giving the majority class of the training rows
        ({class_name(study, study.majority)}), scores {baseline:.1%}. {verdict}"""


def about_leaks(study: Classification) -> str:
    if not (found := study.leaking_features()):
        return ""
    best, *others = sorted(found, key=found.__getitem__, reverse=True)
    return f"""**{names([best])} alone nearly gives the class**: it gets
        {found[best]:.0%} right. {only(others, f"So, alone, can {names(others, 3)}.")}
        Leave out with `exclude=` what is not known beforehand for a new row, and name
        with `subject=` a column that says whose row it is."""


def weak_spots(study: Classification) -> list[str]:
    right, tested = study.confusion.diagonal(), study.confusion.sum(axis=1)
    said = study.confusion.any(axis=0)
    never, untested = study.classes[~said], study.classes[tested == 0]
    unseen = study.classes[tested == np.bincount(study.y)]
    recall = np.where((tested > 0) & said, right / np.maximum(tested, 1), 1)
    hardest = recall.argmin()
    return [
        only(
            len(never),
            f"""**KNN never predicts {len(never)} of the {len(said)} classes** for a
            test row: {names(never.tolist(), 12)}.""",
        ),
        only(len(untested), f"The test rows lack {names(untested.tolist(), 12)}."),
        only(len(unseen), f"The training rows lack {names(unseen.tolist(), 12)}."),
        only(
            recall.min() < 1,
            f"""{"Of the others, the" if len(never) else "The"} hardest class is
            {class_name(study, hardest)}: KNN finds {right[hardest]:,} of its
            {counted(tested[hardest], "test row")}.""",
        ),
    ]


def about_rare_class(study: Classification) -> str:
    if not (rare := study.rare):
        return ""
    name, flagged = class_name(study, rare.number), rare.shares > 0
    lower = f"""Flagging every row with any {name} among its {study.k} neighbours finds
        {rare.truth[flagged].sum():,} of the {rare.truth.sum():,}, with
        {counted((~rare.truth[flagged]).sum(), "false alarm")}."""
    if study.k < 3:
        lower = "A larger `k=` would allow a lower threshold than a majority."
    elif len(study.classes) == 2:
        lower += " Those are the rows predicted as it, or with a `vote_share` under 1."
    return f"""{name} is rare, so accuracy says little about it. Its share of the vote
        ranks the test rows with an **AUC of {rare.auc:.2f}** (0.5 is chance, and 1 is
        perfect). {lower}"""


def about_groups(study: Classification) -> list[str]:
    n, distinct, cases = len(study.y), study.patterns.max() + 1, study.cases.max() + 1
    repeats = f"""Some repeat more often than chance explains, so they count as copies
        and stay on one side of the split. That leaves {counted(cases, "case")}."""
    if cases == n:
        repeats = """With so few values, rows match by chance, as a new row from the
            same source would. So each counts as a case of its own."""
    tested = counted(len(np.unique(study.groups[study.test])), "separate test case")
    return [
        only(
            study.subject,
            f"""Rows with the same {names([str(study.subject)])} stay on one side of
            every split. So the score is for a new one, and rests on {tested}.""",
        ),
        only(
            study.parted,
            f"""**Rows with the same {names(study.parted)} tend to share a class, and
            are on both sides of the split.** A new one may score lower.""",
        ),
        only(
            distinct <= MANY_REPEATS * n and not study.subject,
            f"The {n:,} rows have only {distinct:,} sets of values. {repeats}",
        ),
    ]


def how_chosen(study: Classification) -> str:
    chosen = f"Cross-validation on the training rows chose **k = {study.k}** and"
    if study.asked_k:
        chosen = f"As you asked, **k = {study.k}**. It is used with"
    chosen += f" the {study.distance} distance."
    if not (study.distance.startswith("weighted") and beats_baseline(study)):
        return chosen
    most = list(study.weights.items())[:3]
    shares = listed(f"{names([name])} ({w:.0%})" for name, w in most if w)
    return f"{chosen} The largest weight goes to {shares}."


def about_predictions(study: Classification, new: Prediction | None) -> list[str]:
    warnings = new.data.warnings[:MOST_WARNINGS] if new else []
    lines = [f"**Rows to predict:** {noted(warning)}" for warning in warnings]
    if rest := study.set_aside:
        aside = counted(len(rest.data.X), "row")
        lines.append(
            f"`result.rows` also predicts {aside} with no class to learn from."
        )
    return lines


def findings(study: Classification, new: Prediction | None = None) -> Section:
    summary = study.summary()
    low, high = summary["interval"]
    found = bullets(
        f"""**KNN predicts {literal(study.data.target)} rightly for
        {summary["accuracy"]:.1%}** of {counted(len(study.test), "test row")},
        with a 95% interval from {low:.1%} to {high:.1%}.""",
        against_baseline(study),
        about_leaks(study),
        *weak_spots(study),
        about_rare_class(study),
        *about_groups(study),
        how_chosen(study),
        *in_brief(study.data),
        *about_predictions(study, new),
    )
    return Section("Findings", [found])


def choice(study: Classification) -> Section:
    curves, copies = study.validation, len(study.y) - study.cases.max() - 1
    curves = {study.distance: curves[study.distance]} | curves
    ks = range(1, len(curves[PLAIN]) + 1)
    best = curves[study.distance].argmax() + 1
    copied = f"""Likely copies of other rows, here {copies:,}, stay on one side of every
        split, since a row that meets its own copy is no test."""
    if len(set(zip(study.cases, study.groups, strict=True))) > study.cases.max() + 1:
        copied = "Equal rows of different subjects may fall on both sides."
    sampled = f"A seeded sample of {study.validated:,} rows is scored."
    edge = "The best k is the largest tried, so a larger `k=` may do better."
    text = say(
        f"""First we put away {counted(len(study.test), "test row")}: about a quarter of
        each class. They take no part in any choice. {only(copies, copied)}""",
        f"""Then the {len(study.train):,} training rows are split into
        {len(study.folds)} folds, and each fold is predicted from the others. Gaps,
        scales and weights are all fitted to those others.
        {only(study.validated < len(study.train), sampled)} The best of many tries may
        flatter, which is why we report the test rows' score.
        {only(best == len(ks) >= TRIED_K, edge)}""",
        only(
            (hot := len(study.distances.levels)) == study.distances.room,
            f"Only the {hot} most telling of the categories' values are used.",
        ),
    )
    figure = Exhibit(
        accuracy.against_k(ks, {n: 100 * c for n, c in curves.items()}, [study.k]),
        "Cross-validated accuracy against k."
        + only(study.k in ks, " The ring marks the k and the distance in use."),
        "Line chart of cross-validated accuracy against k, for each distance.",
    )
    scores = [(name, c.argmax() + 1, f"{c.max():.1%}") for name, c in curves.items()]
    table = grid(["Distance", "Best k", "Cross-validated accuracy"], scores)
    return Section("How many neighbours, and how near?", [text, figure, table])


def weights(study: Classification) -> Section:
    distances = study.distances
    relevance = np.bincount(distances.feature, distances.relevance, len(study.weights))
    relevant = dict(zip(study.data.features, relevance, strict=True))
    rows = sorted(study.weights, key=relevant.__getitem__, reverse=True)
    text = say(
        """A feature's **relevance** is its share in the splits of a small forest of
        decision trees, grown on the training rows. The weighted Manhattan distance
        multiplies each column by the root of that. The weighted Euclidean one starts
        there, and tunes the weights so that rows lie near their own class
        (neighbourhood components analysis).""",
        f"""A feature's **weight** is its average share of the distance in use, the
        {study.distance} one. Features that say the same thing share their relevance,
        and none of this shows a cause.
        {only(not beats_baseline(study), "With so low a score, they may be chance.")}
        {only(rows[MOST_LISTED:], f"These are the {MOST_LISTED} most relevant.")}""",
    )
    table = [(n, f"{relevant[n]:.1%}", f"{study.weights[n]:.1%}") for n in rows]
    header = ["Feature", "Relevance", "Weight"]
    return Section("Which features matter?", [text, grid(header, table[:MOST_LISTED])])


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
    counts = study.confusion[np.ix_(shown, shown)]
    return Section(
        "Where it goes wrong",
        [
            say(commonest if wrong.any() else "No test row is predicted wrongly."),
            Exhibit(
                accuracy.confusion(counts, study.classes[shown].tolist()),
                "The test rows' confusion matrix. The diagonal is right." + cut,
                "Grid of counts, by true class and predicted class.",
            ),
            say("""A class's **recall** is the share of its test rows that are found.
                Its **precision** is the share that are right, of the rows predicted as
                it."""),
            grid(
                ["Class", "Test rows", "Recall", "95% interval", "Precision"],
                [class_row(study, c) for c in range(len(study.classes))],
            ),
            say("""`result.rows` has a prediction for each row, from a model that had
                not seen that row, and the winner's share of the vote."""),
        ],
    )


def predictions(new: Prediction) -> Section:
    classes, counts = np.unique(new.votes.winners, return_counts=True)
    rows = zip(new.study.classes[classes], map("{:,}".format, counts), strict=True)
    text = f"""`result.predictions` has the rows of {names([new.data.table.path.name])},
        predicted from all the labelled rows with the same k and kind of distance."""
    account = account_of_rows(new.data, new.data.notes + new.data.warnings)
    table = grid(["Predicted class", "Rows"], rows)
    return Section("Predictions", [say(text), *account, table])


def sections(study: Classification, new: Prediction | None) -> list[Section]:
    parts = [findings(study, new), the_data(study.data, study.standardise)]
    parts += [choice(study), weights(study)] if study.weighs else [choice(study)]
    parts.append(mistakes(study))
    return [*parts, predictions(new)] if new else parts

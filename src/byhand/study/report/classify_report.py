"""What the report says about a classifier."""

import numpy as np

from byhand.figures import accuracy
from byhand.prose import Prose, counted, grid, listed, literal, say
from byhand.study.classification import Classification, Prediction
from byhand.study.report import sections as shared
from byhand.study.report.sections import (
    MOST_LISTED,
    Exhibit,
    Section,
    bullets,
    names,
    only,
)

DRAWN = 20  # classes in the confusion matrix
BLOCKING_COSTS = 0.1  # of accuracy, or a third of the gain, even with no near copies


def percent(share: float, places: int = 1) -> str:
    """With more decimals where a few mistakes would pass for none."""
    while share < 1 and round(100 * share, places) == 100:
        places += 1
    return f"{share:.{places}%}"


def beats_baseline(study: Classification) -> bool:
    # A test set of few distinct rows may be short of the majority class.
    baseline = max(study.summary()["baseline"], np.mean(study.y == study.majority))
    return study.interval()[0] > baseline


def about_naming(study: Classification) -> str:
    advice = "If a column says whose row it is, name it with `subject=`."
    return only(not study.asked_subject, advice)


def about_leaks(study: Classification) -> str:
    if not (found := study.leaking_features()):
        return ""
    best, *others = sorted(found, key=found.__getitem__, reverse=True)
    return f"""**{names([best])} alone nearly gives the class**: it gets
        {percent(found[best], 0)} right.
        {only(others, f"So, alone, can {names(others, 3)}.")} Leave out with `exclude=`
        what is not known beforehand for a new row. {about_naming(study)}"""


def about_near_copies(study: Classification) -> str:
    summary, score = study.summary(), study.blocked_accuracy
    if score is None or not beats_baseline(study):
        return ""
    usual = max(BLOCKING_COSTS, (summary["accuracy"] - summary["baseline"]) / 3)
    warning = f"""**The score may rest on near copies.** With whole regions of the
        training rows held out, it falls to **{score:.0%}**. If similar rows are
        copies, or repeated measurements that the split took for separate cases, expect
        about that for a new case. {about_naming(study)}"""
    return only(score < min(study.interval()[0], summary["accuracy"] - usual), warning)


def weak_spot(study: Classification) -> str:
    right, tested = study.confusion.diagonal(), study.confusion.sum(axis=1)
    could = (tested > 0) & np.isin(range(len(tested)), study.y[study.train])
    if never := study.classes[could & ~study.confusion.any(axis=0)].tolist():
        return f"""**KNN never predicts {len(never)} of the {len(tested)} classes** for
            a test row: {names(never, 12)}."""
    missed = could * (tested - right) / np.maximum(tested, 1)
    worst = missed.argmax()
    hardest = f"""The hardest class is {names([study.classes[worst]])}: KNN finds
        {right[worst]:,} of its {counted(tested[worst], "test row")}."""
    return only(missed.any(), hardest)


def about_absent_classes(study: Classification) -> list[str]:
    """All the rows of a class may belong to one subject, and so lie on one side."""
    sides = {"test": study.test, "training": study.train}
    return [
        f"The {side} rows lack {names(absent, 12)}: too few separate cases."
        for side, rows in sides.items()
        if (absent := np.delete(study.classes, study.y[rows]).tolist())
    ]


def about_rare_class(study: Classification) -> str:
    if study.rare is None:
        return ""
    name, truth = names([study.classes[study.rare]]), study.y[study.test] == study.rare
    flagged = truth[study.on_test["rare"] > 0]
    lower = f"""Flagging every row with any {name} among its {study.k} neighbours finds
        {flagged.sum():,} of them, with {counted((~flagged).sum(), "false alarm")}."""
    if study.k < 3:
        lower = "A larger `k=` would allow a lower threshold than a majority."
    elif len(study.classes) == 2:
        lower += " Those are the rows predicted as it, or with a `vote_share` under 1."
    return f"""{name} is rare, so accuracy says little about it. Its share of the vote
        has an **AUC of {study.summary()["auc"]:.2f}** (0.5 is chance, and 1 is
        perfect), which rests on its **{counted(truth.sum(), "test row")}**. {lower}"""


def about_groups(study: Classification) -> str:
    tested = counted(len(np.unique(study.groups[study.test])), "separate test case")
    copies = study.repeats
    if study.subject and copies:
        return f"""Rows with the same {names([study.subject])} stay on one side of
            every split. So the score is for a new one, and rests on {tested}."""
    copied = f"""Rows that are equal, at least in their most varied numbers, stay on
        one side of every split in case they are copies: {counted(copies, "repeat")} in
        all. So the score rests on {tested}."""
    return only(copies, copied)


def how_chosen(study: Classification) -> str:
    who = "You chose" if study.asked_k else "Cross-validation chose"
    chosen = f"{who} **k = {study.k}**, used with the {study.distance} distance."
    most = (f"{names([n])} ({w:.0%})" for n, w in [*study.weights.items()][:3] if w)
    telling = study.distance.startswith("weighted") and beats_baseline(study)
    return chosen + only(telling, f" The largest weight goes to {listed(most)}.")


def findings(study: Classification, new: Prediction | None = None) -> Section:
    summary, (low, high) = study.summary(), study.interval()
    verdict = "**KNN is not clearly better than that.**"
    remedy = "`subject=` keeps together those of a column with three values or more."
    parted = f"""**Rows with the same {names(study.parted)} tend to share a class, and
        are on both sides of the split.** A new one may score lower.
        {only(not study.asked_subject, remedy)}"""
    aside = len(study.set_aside.data.X) if study.set_aside else 0
    warnings = new.data.warnings[: shared.MOST_WARNINGS] if new else []
    found = bullets(
        f"""**KNN predicts {literal(study.data.target)} rightly for
        {percent(summary["accuracy"])}** of {counted(len(study.test), "test row")},
        with a 95% interval from {percent(low)} to {percent(high)}.""",
        f"""The baseline, always giving the majority class of the training rows
        ({names([study.classes[study.majority]])}), scores
        {percent(summary["baseline"])}.
        {"KNN does clearly better." if beats_baseline(study) else verdict}""",
        about_near_copies(study),
        about_leaks(study),
        weak_spot(study),
        *about_absent_classes(study),
        about_rare_class(study),
        about_groups(study),
        only(study.parted, parted),
        how_chosen(study),
        *shared.in_brief(study.data),
        only(aside, f"`result.rows` also predicts {counted(aside, 'row')} set aside."),
        *(f"**Rows to predict:** {shared.noted(warning)}" for warning in warnings),
    )
    return Section("Findings", [found])


def blocked(study: Classification) -> Prose:
    if (score := study.blocked_accuracy) is None:
        return say()
    return say(f"""A second test, **blocked cross-validation**, cuts the training
        rows into regions by K-Means, and predicts each region from the others. On
        {len(study.distances.sample):,} rows it scores {percent(score)}, which is a
        guide for rows unlike any seen so far.""")


def choice(study: Classification) -> Section:
    best = study.validation[study.distance]
    curves, ks = {study.distance: best} | study.validation, range(1, len(best) + 1)
    sampled = f"A seeded sample of {study.validated:,} rows is scored."
    hot = len(study.distances.levels)
    cut = f"Only the {hot} most telling of the categories' values are used."
    text = say(f"""The test rows, about a quarter of each class, take no part in any
        choice. The {len(study.train):,} training rows are split into {len(study.folds)}
        folds, and each is predicted from the others, which alone set the scales, the
        weights and the medians that fill gaps. The best of many tries may flatter,
        which is why we report the test rows' score.
        {only(study.validated < len(study.train), sampled)}
        {only(hot == study.distances.room, cut)}""")
    figure = Exhibit(
        accuracy.against_k(ks, {n: 100 * c for n, c in curves.items()}, [study.k]),
        "Cross-validated accuracy against k, on the training rows.",
        "Line chart of cross-validated accuracy against k, for each distance.",
    )
    return Section("How many neighbours, and how near?", [text, figure, blocked(study)])


def weights(study: Classification) -> Section:
    distances, features = study.distances, study.data.features
    relevance = np.bincount(distances.feature, distances.relevance, len(features))
    rows = [
        (features[j], f"{relevance[j]:.1%}", f"{study.weights[features[j]]:.1%}")
        for j in np.argsort(-relevance, kind="stable")[:MOST_LISTED]
    ]
    text = say(f"""A feature's **relevance** is its share in the splits of a small
        forest of decision trees, grown on the training rows. The weighted distances
        stretch each column by it. Its **weight** is its average share of the distance
        in use, the {study.distance} one. Features that say the same thing share their
        relevance, and none of this shows a cause.
        {only(not beats_baseline(study), "With no clear gain, it may be chance.")}
        {only(features[MOST_LISTED:], f"The table stops after {MOST_LISTED}.")}""")
    table = grid(["Feature", "Relevance", "Weight"], rows)
    return Section("Which features matter?", [text, table])


def mistakes(study: Classification) -> Section:
    confusion, classes = study.confusion, study.classes
    tested, said = confusion.sum(axis=1), confusion.sum(axis=0)
    shown = np.sort(np.argsort(-tested, kind="stable")[:DRAWN])
    figure = Exhibit(
        accuracy.confusion(confusion[np.ix_(shown, shown)], classes[shown].tolist()),
        "The test rows' confusion matrix. The diagonal is right."
        + only(len(classes) > DRAWN, f" Only the {DRAWN} largest classes are drawn."),
        "Grid of counts, by true class and predicted class.",
    )
    rows = [
        [classes[c], of_all(right, tested[c]), span(study, c), of_all(right, said[c])]
        for c, right in enumerate(confusion.diagonal())
    ]
    grouped = "Rows that stay together count for less in the intervals."
    text = say(f"""A class's **recall** is the share of its test rows that are found.
        Its **precision** is the share that are right, of the rows predicted as it.
        `result.rows` has each row's prediction, from a model that had not seen it.
        {only(study.repeats, grouped)}""")
    table = grid(["Class", "Recall", "Its 95% interval", "Precision"], rows)
    return Section("Where it goes wrong", [text, table, figure])


def of_all(right: int, rows: int) -> str:
    return f"{percent(right / rows, 0)} of {rows:,}" if rows else "no rows"


def span(study: Classification, c: int) -> str:
    rows = study.y[study.test] == c
    ends = study.interval(rows) if rows.any() else []
    return " to ".join(percent(end, 0) for end in ends)


def predictions(new: Prediction) -> Section:
    classes, counts = np.unique(new.votes["winner"], return_counts=True)
    rows = zip(new.study.classes[classes], map("{:,}".format, counts), strict=True)
    text = f"""`result.predictions` has the rows of {names([new.data.table.path.name])},
        predicted from all the labelled rows with the same k and kind of distance."""
    account = shared.account_of_rows(new.data, new.data.notes + new.data.warnings)
    table = grid(["Predicted class", "Rows"], rows)
    return Section("Predictions", [say(text), account, table])


def sections(study: Classification, new: Prediction | None) -> list[Section]:
    parts = [findings(study, new), shared.the_data(study.data, study.standardise)]
    parts += [choice(study), weights(study)] if study.weighs else [choice(study)]
    return [*parts, mistakes(study), *([predictions(new)] if new else [])]

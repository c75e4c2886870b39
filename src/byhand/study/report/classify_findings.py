"""The findings that open the report on a classifier.

Each function gives one finding as Markdown, or "" if it has nothing to say. None draws
a conclusion from fewer than FEWEST_CASES separate test cases.
"""

import numpy as np

from byhand.prose import counted, listed, literal
from byhand.study.classification import Classification, Prediction
from byhand.study.classification.checks import leaking_features
from byhand.study.classification.intervals import FEWEST_CASES
from byhand.study.report.sections import (
    MOST_WARNINGS,
    Section,
    bullets,
    in_brief,
    names,
    noted,
    only,
)

USUAL_TEST_SHARE = (0.15, 0.35)
MOST_CLASSES_NAMED = 6


def percent(share: float, places: int = 1) -> str:
    """Write a share in percent, with more decimals where mistakes would round away."""
    while share < 1 and round(100 * share, places) == 100:
        places += 1
    return f"{share:.{places}%}"


def class_name(study: Classification, c: int) -> str:
    """Write the name of the class with this number."""
    return names([study.classes[c]])


def beats_baseline(study: Classification) -> bool:
    """Say whether KNN is clearly better than every constant answer on the test rows."""
    low, _ = study.interval()
    return study.cases(study.test) >= FEWEST_CASES and low > study.baseline


def about_accuracy(study: Classification) -> str:
    """Give the accuracy on the test rows, with its interval."""
    low, high = study.interval()
    return f"""**KNN predicts {literal(study.data.target)} rightly for
        {percent(study.accuracy)}** of {counted(len(study.test), "test row")}, with a
        95% interval from {percent(low)} to {percent(high)}."""


def about_baseline(study: Classification) -> str:
    """Compare KNN with the best constant answer."""
    cases = study.cases(study.test)
    if cases < FEWEST_CASES:
        tested = counted(cases, "separate case" if study.repeats else "row")
        verdict = f"**A test on {tested} is too small to say whether KNN is better.**"
    elif beats_baseline(study):
        verdict = "KNN does clearly better."
    elif study.accuracy < study.baseline:
        verdict = "**KNN scores less than that.**"
    else:
        verdict = "**KNN is not clearly better than that.**"
    return f"""The baseline always gives the commonest class of the test rows,
        {class_name(study, study.majority)}, and scores {percent(study.baseline)}.
        {verdict}"""


def about_leaks(study: Classification) -> str:
    """Name the features that alone nearly give the class."""
    scores = leaking_features(study)
    if not scores:
        return ""
    best, *others = sorted(scores, key=lambda name: -scores[name])
    return f"""**{names([best])} alone nearly gives the class**: it gets
        {percent(scores[best], 0)} right.
        {only(others, f"The same holds for {names(others, 3)}.")} Leave such a column
        out with `exclude=` if it is not known beforehand for a new row, or name it with
        `subject=` if it says whose row it is."""


def about_split(study: Classification) -> str:
    """Say what the split assumes, and how to name a subject."""
    if study.subject is None:
        return """The test rows were drawn at random. That assumes that the rows are
            separate cases, and that new rows will be like them. If several rows belong
            to one subject, such as a patient, the score may be too high: name the
            column that identifies the subject with `subject=`."""
    subject = names([study.subject])
    if not study.repeats:
        return f"""The test rows were drawn at random. No value of {subject}, which you
            named with `subject=`, repeats. So the split assumes that the rows are
            separate cases, and that new rows will be like them."""
    if study.asked_subject:
        why = "You named that column with `subject=`."
    else:
        why = """That identifier was taken as the subject because it repeats and says
            something about the class. To name another, use `subject=`."""
    return f"""Rows with the same {subject} stay on one side of the split, which assumes
        that new rows will come from new subjects. So the score rests on
        {counted(study.cases(study.test), "separate test case")}. {why}"""


def about_copies(study: Classification) -> str:
    """Count the rows that were taken for copies, where there is no subject."""
    if study.subject or not study.repeats:
        return ""
    return f"""Rows that are equal in every feature stay on one side of the split, in
        case they are copies. The table has {counted(study.repeats, "such repeat")}, so
        the score rests on {counted(study.cases(study.test), "separate test case")}."""


def about_test_share(study: Classification) -> str:
    """Give the test rows' share of the table, and the reason, if it is unusual."""
    share = len(study.test) / len(study.y)
    least, most = USUAL_TEST_SHARE
    if least <= share <= most:
        return ""
    sizes = np.bincount(study.groups)
    return f"""**The test rows are {percent(share)} of the rows in use**, and not the
        usual quarter. The rows that stay together form {len(sizes):,} groups of
        different sizes, from {sizes.min():,} to {sizes.max():,} rows."""


def about_parted(study: Classification) -> str:
    """Name the identifiers that matter, but whose rows the split has parted."""
    if not study.parted:
        return ""
    return f"""**Rows with the same {names(study.parted)} tend to share a class, and are
        on both sides of the split.** The score may be lower for a value that this table
        does not have. To test that, name the column with `subject=`."""


def about_blocking(study: Classification) -> str:
    """Give the blocked accuracy: what it measures, and when it applies."""
    if study.blocked_accuracy is None:
        return ""
    return f"""The blocked accuracy, with whole regions of similar training rows held
        out in turn, is {percent(study.blocked_accuracy)}: it is the better guide only
        if new rows will have no close match in this table."""


def is_learned(study: Classification) -> np.ndarray:
    """Mark the classes that have training rows."""
    return np.isin(range(len(study.classes)), study.y[study.train])


def about_hardest_class(study: Classification) -> str:
    """Name the classes that KNN misses most, of those with enough test cases."""
    judged = is_learned(study) & (study.test_cases >= FEWEST_CASES)
    never_predicted = judged & ~study.confusion.any(axis=0)
    if never_predicted.any():
        never = study.classes[never_predicted].tolist()
        noun = "class" if len(never) == 1 else "classes"
        missed = counted(study.confusion[never_predicted].sum(), "such test row")
        return f"""**KNN never predicts the {noun} {names(never, MOST_CLASSES_NAMED)}**,
            and so misses all {missed}."""

    if not judged.any():
        return ""
    found = study.confusion.diagonal()
    tested = study.confusion.sum(axis=1)
    worst = min(np.flatnonzero(judged).tolist(), key=lambda c: found[c] / tested[c])
    _, high = study.interval(study.y[study.test] == worst)
    if high >= study.accuracy:
        return ""  # It may be the worst by chance.
    share = percent(found[worst] / tested[worst])
    return f"""KNN has trouble with the class {class_name(study, worst)}: it finds
        {found[worst]:,} of its {counted(tested[worst], "test row")}, or {share}. That
        is clearly below its {percent(study.accuracy)} on all the test rows."""


def about_small_classes(study: Classification) -> str:
    """Give the counts of the classes that have too few test cases for a conclusion."""
    cases = study.test_cases
    small = np.flatnonzero(is_learned(study) & (cases > 0) & (cases < FEWEST_CASES))
    if len(small) == 0:
        return ""
    found = study.confusion.diagonal()
    tested = study.confusion.sum(axis=1)
    counts = [
        f"{class_name(study, c)} ({found[c]:,} of {counted(tested[c], 'row')} found)"
        for c in small[:MOST_CLASSES_NAMED]
    ]
    if len(small) > MOST_CLASSES_NAMED:
        counts.append(f"{len(small) - MOST_CLASSES_NAMED} more")
    unit = "separate test cases" if study.repeats else "test rows"
    return f"""A class with under {FEWEST_CASES} {unit} cannot be judged on its own.
        That goes for {listed(counts)}."""


def about_absent_classes(study: Classification, side: str, rows: np.ndarray) -> str:
    """Name the classes that one side of the split lacks."""
    absent = np.delete(study.classes, study.y[rows]).tolist()
    if not absent:
        return ""
    return f"The {side} rows lack {names(absent, 12)}: too few separate cases."


def about_rare_class(study: Classification) -> str:
    """Give a rare class's AUC, and say what a lower share of the vote would find."""
    if study.rare is None:
        return ""
    name = class_name(study, study.rare)
    is_rare = study.y[study.test] == study.rare
    flagged = study.on_test["rare"] > 0
    found = np.sum(flagged & is_rare)
    false_alarms = np.sum(flagged & ~is_rare)
    advice = f"""Flagging every row that has it among its {study.k} neighbours
        finds {found:,} of them, with {counted(false_alarms, "false alarm")}."""
    if study.k < 3:
        advice = "A larger `k=` would allow a lower threshold than a majority."
    elif len(study.classes) == 2:
        advice += " Those are the rows predicted as it, or with a `vote_share` under 1."
    return f"""The class {name} is rare, so accuracy says little about it. Its share of
        the vote has an **AUC of {study.auc:.2f}** (0.5 is chance, and 1 is perfect),
        which rests on its **{counted(is_rare.sum(), "test row")}**. {advice}"""


def about_choice(study: Classification) -> str:
    """Give k and the distance, and the heaviest features if their weights helped."""
    who = "You chose" if study.asked_k else "Cross-validation chose"
    chosen = f"{who} **k = {study.k}**, used with the {study.distance} distance."
    if not (study.distance.startswith("weighted") and beats_baseline(study)):
        return chosen
    heaviest = list(study.weights.items())[:3]
    shares = [
        f"{names([name])} ({weight:.0%})" for name, weight in heaviest if weight > 0.005
    ]
    return chosen + only(shares, f" The largest weight goes to {listed(shares)}.")


def about_missing_values(study: Classification) -> str:
    """Count the rows with missing values, and say what became of those."""
    in_numbers = np.isnan(study.data.X).any(axis=1)
    in_categories = study.data.has_blank_category
    rows = np.sum(in_numbers | in_categories)
    if rows == 0:
        return ""
    filled = "A missing number gets the median of the training rows."
    own_value = "In a category, a blank counts as a value of its own."
    return f"""Values are missing in {rows:,} of the {len(study.y):,} rows in use.
        {only(in_numbers.any(), filled)} {only(in_categories.any(), own_value)}"""


def about_rows_set_aside(study: Classification) -> str:
    """Point to the predictions for the rows that have no class."""
    if study.set_aside is None:
        return ""
    rows = counted(len(study.set_aside.data.X), "row")
    return f"`result.rows` also predicts {rows} set aside."


def about_new_rows(new: Prediction) -> list[str]:
    """Pass on the warnings about the rows to predict, and say where they have gaps."""
    texts = [noted(warning) for warning in new.data.warnings[:MOST_WARNINGS]]
    gaps = np.isnan(new.data.X)
    if gaps.any():
        columns = [new.data.features[j] for j in np.flatnonzero(gaps.any(axis=0))]
        rows = counted(gaps.any(axis=1).sum(), "row")
        texts.append(f"""Values are missing in {rows},
            in {names(columns, 8)}. A missing number gets the median, and a missing
            category plays no part.""")
    return [f"**Rows to predict:** {text}" for text in texts]


def findings(study: Classification, new: Prediction | None = None) -> Section:
    """List the findings: the score, how far to trust it, and then the details."""
    found = bullets(
        about_accuracy(study),
        about_baseline(study),
        about_leaks(study),
        about_split(study),
        about_copies(study),
        about_test_share(study),
        about_parted(study),
        about_blocking(study),
        about_hardest_class(study),
        about_small_classes(study),
        about_absent_classes(study, "test", study.test),
        about_absent_classes(study, "training", study.train),
        about_rare_class(study),
        about_choice(study),
        *in_brief(study.data),
        about_missing_values(study),
        about_rows_set_aside(study),
        *(about_new_rows(new) if new else []),
    )
    return Section("Findings", [found])

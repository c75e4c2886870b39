"""What the findings of `classify` may claim, on tables of many shapes."""

import re

import numpy as np
import pandas as pd
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.random import default_rng

from samples import classify, findings

HANDFUL = 9  # separate cases


@st.composite
def recipes(draw):
    return {
        "seed": draw(st.integers(0, 999)),
        "subjects": draw(st.sampled_from([9, 12, 20, 40, 150, 300])),
        "classes": draw(st.integers(2, 3)),
        "imbalance": draw(st.sampled_from([1, 3, 8])),
        "signal": draw(st.sampled_from([0, 1, 8])),
        "longest": draw(st.sampled_from([1, 4, 200])),
        "repeats": draw(st.sampled_from(["copies", "identified", "named"])),
    }


def studied(seed, subjects, classes, imbalance, signal, longest, repeats):
    """A study of subjects with up to `longest` rows each, most of them far fewer."""
    rng = default_rng(seed)
    shares = 1 / imbalance ** np.arange(classes)
    y = rng.choice(classes, subjects, p=shares / shares.sum())
    y[: 3 * classes] = np.arange(3 * classes) % classes
    X = rng.normal(size=(subjects, 2)) + signal * y[:, None]
    who = np.arange(subjects).repeat(rng.zipf(1.8, subjects).clip(max=longest))
    frame = pd.DataFrame(X[who], columns=["a", "b"]).assign(y=y[who])
    if repeats != "copies":
        frame["a"] += rng.normal(0, 0.05, len(who))
        frame["patient_id"] = [f"P{n}" for n in who]
    return classify(frame, subject="patient_id" if repeats == "named" else None).study


UNEVEN = {
    "seed": 1, "subjects": 12, "classes": 2, "imbalance": 1, "signal": 8,
    "longest": 200, "repeats": "named",
}  # fmt: skip


def test_the_uneven_example_is_uneven():
    study = studied(**UNEVEN)
    assert not 0.15 <= len(study.test) / len(study.y) <= 0.35


@given(recipes())
@example(UNEVEN)
def test_the_test_rows_are_about_a_quarter_or_the_findings_say_why_not(recipe):
    study = studied(**recipe)
    share = len(study.test) / len(study.y)
    sizes = np.bincount(study.groups)
    said = findings(study)
    if 0.15 <= share <= 0.35:
        assert "usual quarter" not in said
    else:
        assert f"test rows are {share:.1%} of the rows" in said
        assert f"different sizes, from {sizes.min()} to {sizes.max()} rows" in said
        assert sizes.min() < sizes.max()


@given(recipes())
def test_better_than_the_baseline_is_better_than_every_constant_answer(recipe):
    study = studied(**recipe)
    truth = study.y[study.test]
    best_constant = max(np.mean(truth == c) for c in range(len(study.classes)))
    summary = study.summary()
    said = findings(study)
    assert summary["baseline"] == best_constant
    assert f"and scores {best_constant:.1%}" in said
    if "does clearly better" in said:
        assert summary["accuracy"] > summary["interval"][0] > best_constant


@given(recipes())
def test_no_claim_rests_on_a_handful_of_cases(recipe):
    study = studied(**recipe)
    said = findings(study)
    rows = pd.DataFrame({"group": study.groups, "name": study.classes[study.y]})
    tested = rows.iloc[study.test]
    too_small = tested.group.nunique() <= HANDFUL
    assert ("too small to say" in said) == too_small
    assert not (too_small and "clearly" in said)

    cases = tested.groupby("name").group.nunique()
    claims = (
        r"trouble with the class (\d)|The class (\d) is rare"
        r"|never predicts (.*), and so"
    )
    for match in re.findall(claims, said):
        for name in re.findall(r"\d", "".join(match)):
            assert cases[name] > HANDFUL
    if "alone nearly gives" in said:
        by_class = rows.groupby("name").group.nunique()
        assert by_class.sum() - by_class.max() > HANDFUL


@given(recipes())
def test_the_findings_say_what_the_split_assumes_and_how_to_name_a_subject(recipe):
    lines = findings(studied(**recipe)).splitlines()
    assert sum("assumes" in line and "subject=" in line for line in lines) == 1

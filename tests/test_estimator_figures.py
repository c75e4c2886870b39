"""The figures that the README and the docs quote, against benchmarks/results.json."""

import json
from statistics import geometric_mean

from helpers import ROOT

RESULTS = json.loads((ROOT / "benchmarks" / "results.json").read_text("utf-8"))
RACES = RESULTS["defaults"]["rows"]


def ratio(race, peer=None):
    return race["seconds"][peer or race["peer"]] / race["seconds"]["byhand"]


def assert_says(path, *passages):
    """After a new benchmark, the failure shows what to paste."""
    text = " ".join((ROOT / path).read_text("utf-8").split())
    missing = [passage for passage in passages if passage not in text]
    assert not missing, f"{path} should say:\n" + "\n".join(missing)


def test_the_readme_quotes_the_stored_headline():
    ratios = [ratio(race) for race in RACES]
    alone = geometric_mean(ratio(race, "scikit-learn") for race in RACES)
    assert_says(
        "README.md",
        f"{geometric_mean(ratios):.1f} times as fast as the fastest of",
        f"{alone:.1f} times as fast as scikit-learn alone",
        f"geometric mean of {len(RACES)} calls",
        f"ahead in {sum(r > 1 for r in ratios)} of them",
        f"worst ratio is {min(ratios):.2f}",
    )


def test_the_docs_list_every_race_that_a_peer_wins_clearly():
    rows = [
        f"| `{race['call']}` | {race['data']} | {race['peer']} "
        f"| {1000 * race['seconds']['byhand']:.3g} | {ratio(race):.2f} |"
        for race in sorted(RACES, key=ratio)
        if ratio(race) < 0.8
    ]
    assert_says(
        "docs/estimators.md", "| Ratio | |---|---|---|--:|--:| " + " ".join(rows)
    )


def test_the_docs_state_the_vector_width_of_the_stored_figures():
    width = RESULTS["machine"]["vector_width"]
    assert_says("docs/estimators.md", f"a vector width of {width}:")


def test_the_docs_quote_the_like_for_like_races_and_the_reports():
    times = [
        {w: r["seconds"] for w, r in c["results"].items()} for c in RESULTS["main"]
    ]
    races = [
        f"| {case['name']} | {case['target']:g} "
        f"| {t['scikit-learn'] / t['byhand']:.1f} |"
        for case, t in zip(RESULTS["main"], times, strict=True)
        if case["target"]
    ]
    reports = [
        f"| {run['name']} | {run['seconds']:.0f} | {run['megabytes']:,.0f} "
        f"| {run['report_megabytes']:.1f} |"
        for run in RESULTS["reports"]
    ]
    assert_says("docs/estimators.md", " ".join(races), " ".join(reports))

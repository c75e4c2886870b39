"""Counts that are written as 5.3k or 3.2M, and the same letters where they are not."""

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng

import byhand
from byhand.tables.frame import from_frame

from samples import saved


def column_of(text):
    return from_frame(pd.DataFrame({"x": text.split("|")})).column("x")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("950|16.1k|3.2M", [950, 16_100, 3_200_000]),
        ("950|12K|30K", [950, 12_000, 30_000]),
        ("12K|3M|1.1B|0", [12_000, 3_000_000, 1_100_000_000, 0]),
        ("9,876|10.5K|NA", [9876, 10_500, np.nan]),
        ("950|5,3 k|1,25 M", [950, 5300, 1_250_000]),
        ("850000|1.2m|3m", [850_000, 1_200_000, 3_000_000]),
        ("$950.50|$80k|-$5m|$2bn", [950.5, 80_000, -5_000_000, 2_000_000_000]),
        ("65000|50k|72K", [65_000, 50_000, 72_000]),
        ("90.5k|120.0k|0", [90_500, 120_000, 0]),
        ("$3.2M|$4M", [3_200_000, 4_000_000]),
        ("2bn|3bn", [2e9, 3e9]),
    ],
)
def test_abbreviated_counts_are_read_in_full(tmp_path, cells, values):
    path = saved(tmp_path, pd.DataFrame({"x": cells.split("|"), "y": 1}))
    frame = byhand.read_table(path)
    np.testing.assert_array_equal(frame.x, values)
    assert "read in full" in frame.attrs["notes"][0]


@pytest.mark.parametrize(
    "cells",
    [
        "5m|12m|7m",  # one unit throughout
        "300K|310K|0",
        "400m|800m|5k|10k",  # races
        "1.8m|1.7m|180",  # heights, and one in centimetres
        "1|2|3B|4|3A",  # flats
        "3M|6M|1Y|12",  # terms of a loan
        "512B|96B|4K",  # file sizes
        "39.1|39.5k|40.3",  # a typo among measurements
    ],
)
def test_units_codes_and_typos_are_not_abbreviations(cells):
    column = column_of(cells)
    assert not column.abbreviated
    assert column.values[np.isfinite(column.values)].max() < 1000


def test_minutes_beside_hours_are_not_millions():
    assert column_of("1h 20m|45m|1.5m").values.tolist() == [80, 45, 1.5]


@pytest.mark.parametrize(
    ("learned", "new", "values"),
    [
        ("950|5.3k|3.2M", "1.5k|2k", [1500, 2000]),
        ("950|5.3k|3.2m", "2m", [2_000_000]),
        ("950|5300", "1.5k", [1500]),
        ("12K|30K", "950|1.5K", [0.95, 1.5]),
        ("$12K|$30K", "$1.5M", [1_500_000]),
        ("12K|30K", "15k|20k", [15, 20]),
        ("12K|30K", "15|20", [15, 20]),
        ("4|6", "5m", [5]),
    ],
)
def test_new_rows_are_put_on_the_scale_that_was_learned(learned, new, values):
    assert column_of(new).on_scale_of(column_of(learned)).values.tolist() == values


def test_abbreviated_counts_give_the_same_clusters_as_counts_in_full():
    rng = default_rng(0)
    typed = [f"{n}" for n in rng.integers(300, 600, 40)]
    typed += [f"{n:.1f}K" for n in rng.uniform(15, 35, 40)]
    typed += [f"{n:.1f}M" for n in rng.uniform(1.2, 3, 40)]
    in_full = [float(cell.replace("K", "e3").replace("M", "e6")) for cell in typed]
    frame = pd.DataFrame({"followers": typed, "age": rng.normal(40, 8, 120)})
    summary = byhand.cluster(frame).summary()
    assert summary == byhand.cluster(frame.assign(followers=in_full)).summary()
    assert summary["sizes"] == [40, 40, 40]


def test_new_rows_that_are_all_in_thousands_join_the_thousands():
    typed = [f"{n}" for n in range(300, 330)] + [f"{n}k" for n in range(20, 40)]
    new = pd.DataFrame({"followers": ["25k", "0.3k"]})
    result = byhand.cluster(pd.DataFrame({"followers": typed}), k=2, predict=new)
    assert result.predictions.cluster.tolist() == [2, 1]


def test_new_rows_in_thousands_get_the_same_class_through_read_table(tmp_path):
    typed = [f"{n}" for n in range(60, 900, 20)] + [f"{n}k" for n in range(60, 144, 2)]
    frame = pd.DataFrame({"followers": typed, "tier": ["small"] * 42 + ["big"] * 42})
    path = saved(tmp_path, "followers,age\n90.5k,30\n120.0k,40\n")
    for new in path, byhand.read_table(path):
        result = byhand.classify(frame, "tier", predict=new, weights=False)
        assert result.predictions.prediction.tolist() == ["big", "big"]


@pytest.mark.parametrize(
    ("cells", "unit"), [("300K|310K", "K"), ("5 kg|7 kg", "kg"), ("$5|$7", "$")]
)
def test_a_unit_that_is_dropped_is_noted(tmp_path, cells, unit):
    path = saved(tmp_path, pd.DataFrame({"x": cells.split("|"), "y": 1}))
    (note,) = byhand.read_table(path).attrs["notes"]
    assert f"without their unit, {unit}, first on line 2, column 'x'" in note

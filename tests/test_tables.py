"""Reading tables as people save them, and choosing what to use of them."""

import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from byhand import read_table
from byhand.errors import UserError
from byhand.tables import cells
from byhand.tables.numbers import Numbers
from byhand.tables.selection import select
from byhand.tables.table import load_table

from samples import BIRDS, CLEAN, FEATURES, LINES, joined, respelled, saved, workbook

GRID = [list(BIRDS), *BIRDS.itertuples(index=False)]


def comma(value):
    return str(value).replace(".", ",")


SAME = {
    "nul padding": CLEAN.replace("Adelie", "Adelie\0", 1),
    "clean": CLEAN,
    "crlf and bom": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": CLEAN.replace("\n", "\r"),
    "utf-16 tabs": respelled("\t").encode("utf-16"),
    "bars": respelled("|"),
    "decimal commas": respelled(";", bill_length_mm=comma),
    "quoted decimal commas": respelled(bill_length_mm=comma),
    "thousands commas": respelled(body_mass_g="{:,}".format),
    "thousands points": respelled(
        ";", bill_length_mm=comma, body_mass_g=lambda g: f"{g:,}".replace(",", ".")
    ),
    "thousands spaces": respelled(
        ";", body_mass_g=lambda g: f"{g:,}".replace(",", "\xa0")
    ),
    "units in cells": respelled(
        bill_length_mm="{} mm".format, body_mass_g="${:,}".format
    ),
    "exponents": respelled(bill_length_mm="{:.3E}".format),
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": BIRDS.to_csv(index=False, quoting=csv.QUOTE_ALL).replace(
        ",", ", "
    ),
    "titles": "Field notes, 2026\nRows,36\n\n" + CLEAN,
    "padded title": "Field notes,,,\n,,,\n" + CLEAN,
    "sep line": "sep=;\n" + respelled(";"),
    "fence": f"```csv\n{CLEAN}```\n",
    "two headers": ",Size,Size,Mass\n" + CLEAN,
    "units row": joined(LINES[0], ",mm,mm,g", *LINES[1:]),
    "blank rows": joined(*LINES[:5], "", "  ", ",,,", *LINES[5:], ",,,"),
    "header twice": joined(*LINES[:9], LINES[0], *LINES[9:]),
    "total": CLEAN + "Total,1,2,3\nSource: the field\n",
    "unlabelled total": CLEAN + "," + ",".join(BIRDS[FEATURES].sum().astype(str)),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "comma ends the header": joined(LINES[0] + ",", *LINES[1:]),
    "label spellings": CLEAN.replace("Adelie", "ADELIE", 1).replace(
        "Gentoo", " gentoo.", 1
    ),
    "workbook": workbook(Data=[["Title"], [], *GRID]),
    "second sheet": workbook(
        Notes=[["Version", 2]], Data=[[None, *row] for row in GRID]
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_same_table_however_it_is_saved(tmp_path, name):
    pd.testing.assert_frame_equal(read_table(saved(tmp_path, SAME[name])), BIRDS)


def test_windows_1252(tmp_path):
    text = CLEAN.replace("species", "espèce").replace("Adelie", "Adélie €")
    assert read_table(saved(tmp_path, text.encode("cp1252")))["espèce"][0] == "Adélie €"


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (joined(*LINES[1:]), [f"column {n}" for n in (1, 2, 3, 4)], 36),
        ("1,2,3\n2,1,5\n4,4,4\n5,1,1\n", ["column 1", "column 2", "column 3"], 4),
        ("land,2019,2020\nA,1950,7\nB,2100,9\nC,1800,8\n", ["land", "2019", "2020"], 3),
        ("0,1\n0.5,1.5\n0.1,0.7\n0.3,0.2\n", ["0", "1"], 3),
        ("x,x,\n1,2,3\n", ["x", "x (2)", "column 3"], 1),
        ("a\tb\nr1\t1\t2\nr2\t3\t4\n", ["column 1", "a", "b"], 2),
        ("x\n1\n2\n3\n", ["x"], 3),
        ("Source,Lab\n\nx,y\n1,5\n2,3\n", ["x", "y"], 2),
        ("name,x,y\nAl,,\nBo,1,2\nCy,2,3\nDi,,\n", ["name", "x", "y"], 4),
    ],
)
def test_headers(tmp_path, text, names, rows):
    frame = read_table(saved(tmp_path, text))
    assert (list(frame), len(frame)) == (names, rows)


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_any_amount_in_any_convention(cents, marks):
    written = [f"{c / 100:,.2f}".translate(str.maketrans(",.", marks)) for c in cents]
    numbers = Numbers(written)
    assert list(numbers.marks) == [marks[1]]
    assert numbers.values(marks[1]).tolist() == [c / 100 for c in cents]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            CLEAN.replace("38.9", "3O.9", 1),
            r"line [0-9], column 'bill_length_mm': '3O\.9'",
        ),
        (CLEAN.replace("39.1", "about 39", 1), "line 2, .*about 39"),
        (joined(*LINES[1:]).replace("39.1", "about 39", 1), "line 1, .*about 39"),
        (CLEAN.replace("39.5", "inf", 1), "line 3, .*inf"),
        (CLEAN.replace("39.5", "39.5x", 1), "line 3, .*39.5x"),
        (CLEAN.replace("3800", "3_800", 1), "line 3, .*3_800"),
        (CLEAN.replace("39.5", "39,5", 1), "line 3 has 5 cells"),
        (CLEAN.replace("Gentoo", '"Gentoo', 1), "line 14 opens"),
        ("w,x\n5 kg,1\n6 kg,2\n300 g,3\n", "line 4, .*300 g"),
        ('x,y\n"1,250",1\n950,2\n', "line 2, .*--decimal"),
        ("x;y\n1.250;1\n950;2\n", "line 2, .*--decimal"),
        ("", "empty"),
        (" \n,,\n", "empty"),
        (LINES[0], "no rows"),
        (bytes(range(256)) * 9, "binary"),
        (b"PK\3\4 not a workbook", "not a readable xlsx"),
        (",".join("1" * 1001), "1,000 columns"),
        ("1\n" * 2_000_200, "2,000,000 rows"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_faults_are_named_in_one_line(tmp_path, content, cause):
    with pytest.raises(UserError, match=f"^table.csv: .*{cause}[^\n]*$"):
        read_table(saved(tmp_path, content))


def test_a_folder_a_missing_file_and_a_huge_one(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(cells.MOST_BYTES + 1)
    for name, cause in (".", "folder"), ("absent", "no such file"), ("huge", "400 MB"):
        with pytest.raises(UserError, match=cause):
            read_table(tmp_path / name)


def test_options_settle_what_the_file_leaves_open(tmp_path):
    path = saved(tmp_path, 'x,y\n"1,250",1\n950,2\n')
    assert [read_table(path, decimal=d).x[0] for d in ("point", "comma")] == [
        1250,
        1.25,
    ]
    assert list(read_table(saved(tmp_path, "7,3\n1,2\n4,5\n"), header=True)) == [
        "7",
        "3",
    ]
    book = saved(tmp_path, workbook(One=GRID, Two=[["x", "y"], [1.125, "2,5"]]))
    assert read_table(book, sheet="two").to_numpy().tolist() == [[1.125, 2.5]]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("Aa aa AA", "Aa aa AA"),
        ("AaBb aabb AABB", "AaBb aabb AABB"),
        ("no no NO", "no no no"),
        ("EU NA AS", "EU NA AS"),
        ("None mild None", "None mild None"),
        ("00123 00124 10001", "00123 00124 10001"),
    ],
)
def test_labels(tmp_path, labels, expected):
    path = saved(tmp_path, pd.DataFrame({"label": labels.split(), "x": [1.5, 2, 3]}))
    assert read_table(path).label.tolist() == expected.split()


SHUFFLED = np.random.default_rng(0).permutation(36)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("", range(36), "counter"),
        ("bird", SHUFFLED + 1, "counter"),
        ("Id", range(101, 137), "identifier"),
        ("customerID", SHUFFLED * 7 // 20, "identifier"),
        ("Sample code number", SHUFFLED * 977, "identifier"),
        ("year", [2007] * 36, "constant"),
        ("girth", [1.5, 2.5] + [None] * 34, "mostly empty"),
        ("notes", ["ringed", None] * 18, "text"),
        ("ticket", [f"A/{n}" if n % 3 == 0 else n for n in range(36)], "mixed"),
        ("age", range(20, 56), None),
        ("dose", np.arange(36) ** 2, None),
        ("body_mass_index", SHUFFLED * 3, None),
        ("uric acid", SHUFFLED * 7, None),
        ("number of eggs", SHUFFLED % 4, None),
    ],
)
def test_default_features(tmp_path, name, values, reason):
    frame = pd.concat([pd.DataFrame({name: values}), BIRDS], axis=1)
    data = select(load_table(saved(tmp_path, frame)), target="species")
    assert len(data.X) == 36
    assert data.features == [name] * (reason is None) + FEATURES
    assert all(reason in why for why in data.left_out.values())


def test_only_faults_in_columns_in_use_count(tmp_path):
    extra = (
        "Adelie,?,190,3600\nGentoo,47.0,N/A,5000\n,40.0,190,3600\nGentoo,47,210,5OOO\n"
    )
    table = load_table(saved(tmp_path, CLEAN + extra))
    data = select(table, ["Bill Length MM", "flipper_length_mm"])
    assert data.reasons[36:].tolist() == [
        "no value in bill_length_mm",
        "no value in flipper_length_mm",
        "",
        "",
    ]
    assert select(table, FEATURES[:1], "SPECIES").reasons[38] == "no value in species"
    with pytest.raises(UserError, match=r"line 41.*5OOO"):
        select(table)

"""Reading tables as people save them."""

import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from byhand import read_table
from byhand.errors import UserError
from byhand.tables import cells
from byhand.tables.frame import from_frame
from byhand.tables.readings import Numbers
from byhand.tables.selection import select, select_alike
from byhand.tables.table import load_table

from samples import BIRDS, CLEAN, FEATURES, LINES, joined, respelled, saved, workbook

GRID = [list(BIRDS), *BIRDS.itertuples(index=False)]


def sums(birds):
    return ",".join(birds[FEATURES].sum().astype(str))


def comma(value):
    return str(value).replace(".", ",")


SAME = {
    "spaces": respelled(" "),
    "aligned": BIRDS.to_string(index=False),
    "survey headers": joined(
        LINES[0], "Kind?,Bill?,Wing?,Mass?", "{a},{b},{c},{d}", *LINES[1:]
    ),
    "statistics": CLEAN + "Mean,44,200,4200\nSD,5,14,800\nSource: the field,,,\n",
    "total on top": joined(LINES[0], f"Total,{sums(BIRDS)}", *LINES[1:]),
    "subtotals": joined(
        *LINES[:13],
        f"Adelie total,{sums(BIRDS[:12])}",
        *LINES[13:],
        f"Subtotal,{sums(BIRDS[12:])}",
        f"Total (all),{sums(BIRDS)}",
    ),
    "flags": CLEAN.replace(",3750", ",3750 p").replace("39.5", "39.5 be"),
    "nul padding": CLEAN.replace("Adelie", "Adelie\0", 1),
    "ctrl-z at the end": CLEAN.rstrip() + "\x1a",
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
    "unlabelled total": CLEAN + "," + sums(BIRDS),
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


def test_an_assumed_encoding_is_shown_and_can_be_set(tmp_path):
    text = CLEAN.replace("species", "espèce").replace("Adelie", "Adélie €")
    frame = read_table(saved(tmp_path, text.encode("cp1252")))
    assert frame["espèce"][0] == "Adélie €"
    assert "windows-1252, which gives 'espèce'" in frame.attrs["notes"][0]
    assert read_table(saved(tmp_path, text)).attrs["notes"] == []

    path = saved(tmp_path, CLEAN.replace("species", "вид").encode("cp1251"))
    assert list(read_table(path, encoding="cp1251")) == ["вид", *FEATURES]
    for name, cause in ("utf-8", "not utf-8 text"), ("klingon", "no 'klingon'"):
        with pytest.raises(UserError, match=cause):
            read_table(path, encoding=name)


def test_hidden_rows_and_columns_get_a_note(tmp_path):
    book, content = openpyxl.load_workbook(io.BytesIO(workbook(A=GRID))), io.BytesIO()
    book.active.row_dimensions[3].hidden = True
    book.active.column_dimensions.group("B", "C", hidden=True)
    book.save(content)
    frame = read_table(saved(tmp_path, content.getvalue()))
    assert "hidden rows or columns" in frame.attrs["notes"][0]
    assert frame.shape == BIRDS.shape


@pytest.mark.parametrize("gap", [":", ": c", "#SPILL!"])
def test_other_marks_of_a_gap(tmp_path, gap):
    frame = read_table(saved(tmp_path, CLEAN.replace("39.5", gap, 1)))
    assert frame.bill_length_mm.isna().tolist() == [False, True] + [False] * 34


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (joined(*LINES[1:]), [f"column {n}" for n in (1, 2, 3, 4)], 36),
        ("1,2,3\n2,1,5\n4,4,4\n5,1,1\n", ["column 1", "column 2", "column 3"], 4),
        ("land,2019,2020\nA,1950,7\nB,2100,9\nC,1800,8\n", ["land", "2019", "2020"], 3),
        ("0,1\n0.5,1.5\n0.1,0.7\n0.3,0.2\n", ["0", "1"], 3),
        ("0,1,2\n3,1,1\n0,2,4\n", ["0", "1", "2"], 2),
        ("400.5,410.2\n" + "0.1,0.3\n0.2,0.5\n" * 10, ["400.5", "410.2"], 20),
        (joined("n,t", *(f"{2**i},{i}" for i in range(12))), ["n", "t"], 12),
        ("x,x,\n1,2,3\n", ["x", "x (2)", "column 3"], 1),
        ("a\tb\nr1\t1\t2\nr2\t3\t4\n", ["column 1", "a", "b"], 2),
        ('"a","b"\n"1",1,2\n"2",3,4\n', ["column 1", "a", "b"], 2),
        ('"a","b"\n"Al",1.5,2.5\n"Bo",3,4\n', ["column 1", "a", "b"], 2),
        ("x,note\n1," + "word " * 40_000 + "\n2,b\n3,c\n", ["x", "note"], 3),
        ("land,2023,2020\nA,1.5,7\nB,2,9\nC,1,8\n", ["land", "2023", "2020"], 3),
        ("1900,1980\n1910,1950\n1850,1930\n", ["column 1", "column 2"], 3),
        ("Gain,2.5\n\nname,a\nAl,1\nBo,2\nCy,4\nDi,3\n", ["name", "a"], 4),
        ("Gewicht\n4,87\n5\n3,1\n", ["Gewicht"], 3),
        ("a b\n104 479\n230 118\n104 300\n", ["a", "b"], 3),
        ('x,note\n4.1,"Good.\nRoom 12, 5"\n2,bad\n', ["x", "note"], 2),
        ("rating,x\n" + "Good,1\n" * 250 + "Average,2\n" * 2, ["rating", "x"], 252),
        ("cut,x\n" + "partial,1\npartial,2\ntotal,3\ntotal,8\n" * 3, ["cut", "x"], 12),
        ("name,x\nAl,1\nBo,2\nMax,3\n", ["name", "x"], 3),
        ("x\n1\n2\n3\n", ["x"], 3),
        ("Source,Lab\n\nx,y\n1,5\n2,3\n", ["x", "y"], 2),
        ("name,x,y\nAl,,\nBo,1,2\nCy,2,3\nDi,,\n", ["name", "x", "y"], 4),
    ],
    ids=lambda value: str(value)[:30],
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
    assert numbers.mark == marks[1]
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
        ('x,y\n"1,250",1\n950,2\n', "line 2, .*`decimal="),
        ("x;y\n1.250;1\n950;2\n", "line 2, .*`decimal="),
        ("heat,x\n295.5,1\n300K,2\n310K,3\n", "line 2, .*295.5"),
        ("Monat;Umsatz\n01.2024;843\n02.2024;1.529\n", "line 3, .*`decimal="),
        ("id,x\n1,39,1\n2,40,5\n3,41,2\n", "line 2 has 3 cells"),
        ('"name","x"\n"Al",39,1\n"Bo",40,5\n', "line 2 has 3 cells"),
        ("id,x,g\n1,3.5,3,750\n2,4.5,4,100\n", "line 2 has 4 cells"),
        ("x,y\n1,5 g\n2,6\n3,7\n4,8\n", "line 2, .*5 g"),
        (workbook(Data=[*GRID, ["Gentoo", "=B2+1", 1, 2]]), "B38 .* save it first"),
        ("name,a,b\nAnn,ill,ill\nBo,1,2\nCy,3,4\nDi,5,6\n", "line 2, .*ill"),
        ("My data\n1,2\n3,4\n5,6\n", 'line 2 has 2 cells .*`decimal="comma"`'),
        ("", "empty"),
        (" \n,,\n", "empty"),
        (LINES[0], "no rows"),
        (bytes(range(256)) * 9, "binary"),
        (b"%PDF 1 0 obj\n" * 2000 + bytes(range(256)) * 999, "binary"),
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
    path = saved(tmp_path, "x\n1,2\n3,4\n")
    assert read_table(path, decimal="comma").x.tolist() == [1.2, 3.4]
    book = saved(tmp_path, workbook(One=GRID, Two=[["x", "y"], [1.125, "2,05"]]))
    assert read_table(book, sheet="two").to_numpy().tolist() == [[1.125, 2.05]]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("Aa aa AA", "Aa aa AA"),
        ("AaBb aabb AABB", "AaBb aabb AABB"),
        ("no no NO", "no no no"),
        ("EU NA AS", "EU NA AS"),
        ("EU NA APAC", "EU NA APAC"),
        ("None mild None", "None mild None"),
        ("00123 00124 10001", "00123 00124 10001"),
    ],
)
def test_labels(tmp_path, labels, expected):
    path = saved(tmp_path, pd.DataFrame({"label": labels.split(), "x": [1.5, 2, 3]}))
    assert read_table(path).label.tolist() == expected.split()


@pytest.mark.parametrize("labels", ["MALE NA FEMALE", "TRUE NA FALSE", "YES NA NO"])
def test_na_among_words_is_a_gap(tmp_path, labels):
    path = saved(tmp_path, pd.DataFrame({"label": labels.split(), "x": [1.5, 2, 3]}))
    assert read_table(path).label.isna().tolist() == [False, True, False]


def test_new_rows_follow_the_training_tables_decimal_mark_and_units(tmp_path):
    table = load_table(
        saved(tmp_path, "pay\tsize\n26.382\t4,5cm\n65.000\t3cm\n950\t2cm\n")
    )

    def new(row):
        path = saved(tmp_path, f"pay\tsize\n{row}\n", "new.csv")
        return select_alike(load_table(path, like=table), select(table)).X.tolist()

    assert new("66.000\t3") == [[66000, 3]]
    with pytest.raises(UserError, match="in mm here, but was learned in cm"):
        new("66.000\t30mm")


def test_a_total_that_does_not_add_up_is_kept_and_pointed_out(tmp_path):
    frame = read_table(saved(tmp_path, joined(LINES[0], "Total,1,2,3", *LINES[1:])))
    assert len(frame) == 37 and "Line 2: called a total" in frame.attrs["notes"][0]


def column_of(tmp_path, cells, beside=1.5, **settings):
    frame = pd.DataFrame({"x": cells, "y": beside})
    return read_table(saved(tmp_path, frame), **settings)


@pytest.mark.parametrize(
    ("cells", "values", "note"),
    [
        (["0:44:30", "1:43:45", "59:15"], [44.5, 103.75, 59.25], "in minutes"),
        (["0 days 00:44:30", "1 day, 0:01:00", "-"], [44.5, 1441, None], "in minutes"),
        (["1h 20m", "45m", "2 h", "PT1M30S"], [80, 45, 120, 1.5], "in minutes"),
        (["$3.50", "$(1,200.50)", "($2.00)", "$ (4)"], [3.5, -1200.5, -2, -4], "$,"),
        (["3.50", "50.00-", "1,200.50 -"], [3.5, -50, -1200.5], None),
        (["3.5%", "(1.5)%", "(2%)"], [3.5, -1.5, -2], "their unit, %,"),
        ([" 3,264.79 ", " -   ", " (5.00)"], [3264.79, 0, -5], "dash is read as 0"),
        ([" $   3.25 ", " $-   ", "$ -"], [3.25, 0, 0], "read as 0|unit, $,"),
        ([" 3,264.79 ", " - ", " 5.00 "], [3264.79, 0, 5], "dash is read as 0"),
        (["3.25", "-", "5.00-"], [3.25, 0, -5], "dash is read as 0"),
        (["3,264.79", "-", "5.00"], [3264.79, None, 5], None),
        ([" 3.5 ", " - ", " 5.0 "], [3.5, None, 5], None),
        (["0.5", "<0.01", "< 0.01", ">100"], [0.5, 0.01, 0.01, 100], "its < or >"),
        (["7.5", "7.8 p", "8 be"], [7.5, 7.8, 8], "without its flag"),
        (["7.5 s", "7.8 s", "8 s"], [7.5, 7.8, 8], "their unit, s,"),
        (["3,5", "4,05", "2"], [3.5, 4.05, 2], None),
    ],
    ids=str,
)
def test_numbers_as_people_write_them(tmp_path, cells, values, note):
    frame = column_of(tmp_path, cells)
    assert frame.x.tolist() == pytest.approx(np.array(values, float), nan_ok=True)
    expected = note.split("|") if note else []
    for words, told in zip(expected, frame.attrs["notes"], strict=True):
        assert words in told


@pytest.mark.parametrize(
    "cells",
    [
        ["<=50K", ">50K"],
        ["08:30", "17:45"],
        ["3,5", "4", "1,2,6"],
        ["3-star", "(1) No"],
    ],
    ids=str,
)
def test_what_only_looks_like_numbers_stays_text(tmp_path, cells):
    assert column_of(tmp_path, cells).x.tolist() == cells


@pytest.mark.parametrize("word", ["rotary", "10+"])
def test_a_word_among_a_few_numbers_is_one_more_level(tmp_path, word):
    frame = column_of(tmp_path, cells := [word, *"468" * 12])
    assert frame.x.tolist() == cells
    assert f"text, first on line 2, column 'x': {word!r}" in frame.attrs["notes"][0]
    data = select(from_frame(frame.assign(y=BIRDS.species)), target="y")
    assert sorted(data.levels["x"]) == sorted({*cells})


@pytest.mark.parametrize(
    "cells", [["1O", *"468" * 12], ["l", *"468" * 12], ["forty", *BIRDS.body_mass_g]]
)
def test_any_other_word_among_numbers_is_a_typo(tmp_path, cells):
    with pytest.raises(UserError, match=f"line 2, column 'x': '{cells[0]}' is not a"):
        column_of(tmp_path, cells)


def test_a_bound_is_not_its_value(tmp_path):
    assert column_of(tmp_path, ["<1", "1", "2", ">2"]).x.is_unique


def test_a_list_is_told_by_the_decimal_points_beside_it(tmp_path):
    cells = ["3,5", "4", "1,2"]
    assert "A list is read as text" in column_of(tmp_path, cells).attrs["notes"][0]
    assert "may be a list" in column_of(tmp_path, cells, beside=7).attrs["notes"][0]
    assert column_of(tmp_path, cells, beside=7, decimal="point").x.tolist() == cells
    assert column_of(tmp_path, cells, beside=7).x.tolist() == [3.5, 4, 1.2]
    assert column_of(tmp_path, cells, decimal="comma").x.tolist() == [3.5, 4, 1.2]
    frame = pd.DataFrame({"x": cells, "y": 1.5})
    assert not from_frame(frame).column("x").is_numeric
    book = workbook(Data=[["x", "y"], *frame.itertuples(index=False)])
    assert read_table(saved(tmp_path, book)).x.tolist() == cells


def test_timedeltas_are_minutes(tmp_path):
    times = pd.to_timedelta([90, 86_400, None], unit="s")
    values = from_frame(pd.DataFrame({"t": times})).columns[0].values
    assert values == pytest.approx([1.5, 1440, np.nan], nan_ok=True)
    book = workbook(Data=[["t"], *([t.to_pytimedelta()] for t in times[:2])])
    assert read_table(saved(tmp_path, book)).t.tolist() == [1.5, 1440]


def merged(rows, *areas):
    book, content = openpyxl.load_workbook(io.BytesIO(workbook(A=rows))), io.BytesIO()
    for area in areas:
        book.active.merge_cells(area)
    book.save(content)
    return content.getvalue()


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    rows = [["Field notes"], *GRID, ["Source: a count in the field"]]
    book = merged(rows, "A1:D1", "A3:A14", "A15:A26", "A27:A38", "A39:D39")
    pd.testing.assert_frame_equal(read_table(saved(tmp_path, book)), BIRDS)


@pytest.mark.parametrize("groups", [["Summer", "Winter"], [2022, 2023, 2024]], ids=str)
@pytest.mark.parametrize("as_workbook", [False, True])
def test_two_header_rows_are_joined(tmp_path, groups, as_workbook):
    kinds = ["Sales", "Visits"]
    rows = [["Shop", *(cell for group in groups for cell in (group, None))]]
    rows += [[None, *kinds * len(groups)]]
    rows += [
        [f"shop {n}", *np.arange(2.5, 2.5 + 2 * len(groups)) * n] for n in range(6)
    ]
    content = pd.DataFrame(rows, dtype=object).to_csv(index=False, header=False)
    content = merged(rows, "A1:A2", "B1:C1", "D1:E1") if as_workbook else content
    frame = read_table(saved(tmp_path, content))
    assert list(frame) == ["Shop", *(f"{g} {kind}" for g in groups for kind in kinds)]
    assert len(frame) == 6 and not frame.attrs["notes"]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["hid"] * 20 + ["hId"] * 10, ["hid", "hId"]),
        (["Adelie"] * 50 + ["ADELIE"] * 6, ["Adelie"]),
        (["Yes", "yes", "No", "NO"] * 9, ["Yes", "NO"]),
    ],
)
def test_two_spellings_stay_apart_if_both_are_common(tmp_path, labels, classes):
    assert column_of(tmp_path, labels).x.unique().tolist() == classes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,2\n" + "3," * 60_000, "line 3 is over 100,000 characters"),
        ('x,y\n1,"2\n' + "3,4\n" * 30_000, 'line 2 opens a "'),
        ("x,y\n" + "1,2\n" * 500 + "3," * 1001, "1,000 columns"),
    ],
    ids=["line", "quote", "columns"],
)
def test_reading_stops_at_a_limit(tmp_path, monkeypatch, text, cause):
    monkeypatch.setattr(cells, "LONGEST", 100_000)
    with pytest.raises(UserError, match=cause):
        read_table(saved(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "separator"),
    [
        ("1,5;2,5\n3,5;4,5\n", ";"),
        ("Notes, 2026\nBy Al, Bo\n\nx;y\n1,5;2\n3,5;4\n", ";"),
        ("town\tx\ty\nAyr, UK\t1\nBath, UK\t2\nCork, IE\t3\t4\n", "\t"),
        ("Ayr, Scotland, UK;1\nBath, England, UK;2\n", ";"),
        ("x,tools\n1,saw;axe\n2,axe;awl\n", ","),
        ("1,2,saw|axe\n3,4,axe|awl\n", ","),
        ('1,"saw;axe;awl"\n2,"axe;awl;saw"\n', ","),
        ("Readings\nx y z\n1 2 3\n4 5 6\n", " "),
        ("x y\n1,5 2,5\n3,5 4,5\n", " "),
        ("weight\n5 kg\n6 kg\n", ","),
        ("Body mass\n3750\n3800\n", ","),
    ],
)
def test_the_separator_is_told_from_the_same_mark_inside_cells(text, separator):
    assert cells.read_text(text, []).separator == separator

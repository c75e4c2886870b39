"""Workbooks whose formulas were computed, and those whose formulas never were."""

import io
import re
import zipfile

import pytest

from byhand import classify, cluster, read_table
from byhand.errors import UserError

from samples import saved, workbook

# The calculation settings that each program writes into xl/workbook.xml.
XLSXWRITER = '<calcPr calcId="124519" fullCalcOnLoad="1"/>'
XLSXWRITER_MANUAL = '<calcPr calcId="124519" calcMode="manual" calcOnSave="0"/>'
EXCEL = '<calcPr calcId="191029"/>'
LIBREOFFICE = '<calcPr iterateCount="100" refMode="A1" iterate="false"/>'


def with_results(rows, results, settings):
    """A workbook of these rows, whose formulas have stored these results, in order."""
    source = zipfile.ZipFile(io.BytesIO(workbook(Data=rows)))
    stored = (f"</f><v>{result}</v>" for result in results)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as target:
        for name in source.namelist():
            xml = source.read(name).decode()
            xml = re.sub("<calcPr[^>]*>", settings, xml)
            xml = re.sub("</f>(<v ?/>|<v></v>)", lambda _: next(stored), xml)
            target.writestr(name, xml)
    return content.getvalue()


ROWS = [["x", "twice", "less"], [1, "=A2*2", "=A2-1"], [4, "=A3*2", "=A3-1"]]


@pytest.mark.parametrize("settings", [XLSXWRITER, XLSXWRITER_MANUAL])
@pytest.mark.parametrize(("results", "cell"), [([0] * 4, "B2"), ([2, 0, 8, 0], "C2")])
def test_zeros_that_stand_in_for_results_are_refused(tmp_path, settings, results, cell):
    path = saved(tmp_path, with_results(ROWS, results, settings))
    with pytest.raises(UserError, match=f"cell {cell} has no computed value"):
        read_table(path)


@pytest.mark.parametrize("settings", [XLSXWRITER, EXCEL, LIBREOFFICE])
def test_stored_results_are_read_though_one_is_zero(tmp_path, settings):
    frame = read_table(saved(tmp_path, with_results(ROWS, [2, 0, 8, 3], settings)))
    assert frame.to_numpy().tolist() == [[1, 2, 0], [4, 8, 3]]


@pytest.mark.parametrize("settings", [EXCEL, LIBREOFFICE])
def test_a_column_that_was_computed_to_be_zero_is_read(tmp_path, settings):
    rows = [["x", "none"], [1, "=A2*0"], [4, "=A3*0"]]
    frame = read_table(saved(tmp_path, with_results(rows, [0, 0], settings)))
    assert frame.none.tolist() == [0, 0]


def test_typed_zeros_are_read_whatever_wrote_the_workbook(tmp_path):
    rows = [["x", "none"], [1, 0], [4, 0]]
    frame = read_table(saved(tmp_path, with_results(rows, [], XLSXWRITER)))
    assert frame.none.tolist() == [0, 0]


SALES = [["price", "count", "kind", "total"]] + [
    [n + 0.5, n % 7, "ab"[n % 2], f"=A{n}*B{n}"] for n in range(2, 32)
]


@pytest.fixture(params=["", 0], ids=["openpyxl", "XlsxWriter"])
def uncomputed(request, tmp_path):
    """Save rows as a program does that computes no formula."""
    results = [request.param] * 100
    return lambda rows: saved(tmp_path, with_results(rows, results, XLSXWRITER))


def test_formulas_in_a_column_that_is_not_used_do_not_matter(uncomputed):
    path = uncomputed(SALES)
    assert read_table(path, columns=["price"]).price.tolist()[:2] == [2.5, 3.5]
    for settings in {"exclude": ["total"]}, {"features": ["price", "count"]}:
        result = cluster(path, k=2, predict=path, **settings)
        assert result.summary()["features"] == ["price", "count"]
        assert result.rows.total.tolist() == ["#N/A"] * 30


def test_formulas_in_a_row_of_totals_do_not_matter(uncomputed):
    rows = [row[:2] for row in SALES] + [["Total", "=SUM(B2:B31)"]]
    assert read_table(uncomputed(rows)).to_numpy().tolist() == rows[1:-1]


def test_a_column_of_uncomputed_formulas_is_refused_in_every_use(uncomputed):
    path = uncomputed(SALES)
    computed = read_table(path, columns=["price"]).eval("total = price * 2")
    for use in (
        lambda: cluster(path),
        lambda: cluster(path, features=["price", "total"]),
        lambda: cluster(computed, predict=path),
        lambda: classify(path, "total"),
        lambda: classify(path, "kind", subject="total"),
    ):
        with pytest.raises(UserError, match="'total', the formula in cell D2 has no"):
            use()


def test_a_row_of_nothing_but_uncomputed_formulas_does_not_vanish(uncomputed):
    rows = [["x", "y"], [1, 5], [2, 7], ["=A3+1", "=B3+2"]]
    with pytest.raises(UserError, match="cell A4 has no computed value"):
        read_table(uncomputed(rows))

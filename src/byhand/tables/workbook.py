"""Reads a sheet of an xlsx workbook as rows of cells."""

import io
import re
import warnings
import zipfile
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any
from xml.etree import ElementTree

import openpyxl
from openpyxl.utils import column_index_from_string, get_column_letter, range_boundaries

from byhand.errors import UserError
from byhand.tables.cells import Cells, Row, check_size
from byhand.tables.numbers import Stored, Uncomputed, is_number

MOST_UNPACKED = 1_000_000_000  # bytes
BOOK = "xl/workbook.xml"
# openpyxl's quick, read-only mode tells of none of these, so they are found in the XML.
MERGED = re.compile(rb'mergeCell ref="(\w+:\w+)"')
HIDDEN = re.compile(rb' hidden="(?:1|true)"')
FORMULA = re.compile(
    rb'<c r="(?P<column>[A-Z]+)(?P<row>\d+)"(?P<attributes>[^>]*)>'
    rb"<f[^>]*(?:/>|>[^<]*</f>)"
    rb"(?:<v ?/>|<v>(?P<value>[^<]*)</v>)?</c>"
)
# With these a workbook says that its formulas were not computed when it was saved.
AWAITS_COMPUTING = re.compile(rb'fullCalcOnLoad="(?:1|true)"|calcOnSave="(?:0|false)"')
NOT_AVAILABLE = "#N/A"  # the text of a formula that was never computed

Places = dict[int, list[int]]  # from a row's number to some of its columns, both from 1


def sheet_xml(archive: zipfile.ZipFile, title: str) -> bytes:
    """Return a sheet's XML. openpyxl does not reveal where in the archive that is."""
    book = ElementTree.fromstring(archive.read(BOOK))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    sheet = next(s for s in book.iterfind(".//{*}sheet") if s.get("name") == title)
    key = next(value for name, value in sheet.items() if name.endswith("}id"))
    path = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return archive.read(path[1:] if path.startswith("/") else f"xl/{path}")


def uncomputed_places(xml: bytes, awaits_computing: bool) -> Places:
    """Find the formulas whose values were never computed.

    openpyxl stores no value for a formula. XlsxWriter stores 0, and marks the workbook
    as awaiting computation. Workbooks with true values can carry that mark too, so it
    counts against a column only if every formula in it has 0.
    """
    if b"<f" not in xml:
        return {}
    places = defaultdict(list)
    lines_of_zeros = defaultdict(list)
    computed_columns = set()
    for formula in FORMULA.finditer(xml):
        line = int(formula["row"])
        column = column_index_from_string(formula["column"].decode())
        gives_text = b't="str"' in formula["attributes"]  # and text may be empty
        if not formula["value"] and not gives_text:
            places[line].append(column)
        elif awaits_computing and formula["value"] == b"0":
            lines_of_zeros[column].append(line)
        else:
            computed_columns.add(column)
    for column in lines_of_zeros.keys() - computed_columns:
        for line in lines_of_zeros[column]:
            places[line].append(column)
    return places


def mark_uncomputed(cells: list[str], line: int, column: int) -> None:
    """Mark one cell of a row, so that its column is refused if it is ever used."""
    mark = Uncomputed(NOT_AVAILABLE)
    mark.address = f"{get_column_letter(column)}{line}"
    cells += [""] * (column - len(cells))
    cells[column - 1] = mark


def fill_merged(rows: list[Row], xml: bytes) -> None:
    """Copy each merged cell's value down its rows.

    It is not copied across, because a cell that is merged across is one title.
    """
    lines = [line for line, _ in rows]
    for area in MERGED.findall(xml):
        left, top, _, bottom = range_boundaries(area.decode())
        first = bisect(lines, top - 1)
        end = bisect(lines, bottom)
        merged_rows = [cells for _, cells in rows[first:end]]
        for cells in merged_rows:
            cells += [""] * (left - len(cells))
            cells[left - 1] = merged_rows[0][left - 1]


def as_text(value: Any) -> str:
    """Return a cell's value as text. A date with no time of day is shown without."""
    if type(value) in (int, float):  # isinstance would let True and False in
        return Stored(value)
    return "" if value is None else str(value).removesuffix(" 00:00:00")


def sheet_rows(sheet: Any, uncomputed: Places) -> Iterator[Row]:
    """Yield each row of the sheet that is not blank, up to its last filled cell."""
    sheet.reset_dimensions()  # some programs store wrong ones
    widest = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [as_text(value) for value in values]
        for column in uncomputed.get(line, ()):
            mark_uncomputed(cells, line, column)
        while cells and not cells[-1]:
            cells.pop()
        if "".join(cells).strip():
            widest = max(widest, len(cells))
            check_size(line, widest)
            yield line, cells


def count_numbers(sheet: Any) -> int:
    """Count the numbers in a sheet's first rows."""
    first_rows = islice(sheet_rows(sheet, uncomputed={}), 30)
    return sum(is_number(cell) for _, cells in first_rows for cell in cells)


def pick_sheet(book: Any, name: str | None) -> Any:
    """Return the named sheet, or else the first that holds a table and not notes."""
    if name is None:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        counts = {sheet: count_numbers(sheet) for sheet in visible}
        enough = max(counts.values()) / 4
        return next(sheet for sheet in visible if counts[sheet] >= enough)
    for sheet in book.worksheets:
        if sheet.title.casefold() == name.casefold():
            return sheet
    raise UserError(f"there is no sheet {name!r}. The sheets are {book.sheetnames}.")


def read_sheet(content: bytes, name: str | None) -> Cells:
    """Return a sheet's rows, with notes on what was assumed."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(entry.file_size for entry in archive.infolist()) > MOST_UNPACKED:
        raise UserError(
            f"unpacked, it is over the limit of {MOST_UNPACKED / 1e6:,.0f} MB."
        )
    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    sheet = pick_sheet(book, name)
    xml = sheet_xml(archive, sheet.title)
    awaits_computing = bool(AWAITS_COMPUTING.search(archive.read(BOOK)))
    uncomputed = uncomputed_places(xml, awaits_computing)
    rows = list(sheet_rows(sheet, uncomputed))
    fill_merged(rows, xml)

    notes = []
    if len(book.worksheets) > 1 and name is None:
        notes.append(f"Sheet {sheet.title!r} was read; `sheet=` picks another.")
    if HIDDEN.search(xml):
        notes.append("The sheet has hidden rows or columns, read like the rest.")
    return Cells(rows, "", notes)


def read_workbook(content: bytes, name: str | None) -> Cells:
    """Read a sheet, or raise an error that says why the workbook cannot be read."""
    try:
        # openpyxl warns about styles, which we do not read.
        with warnings.catch_warnings(action="ignore"):
            return read_sheet(content, name)
    except UserError:
        raise
    except Exception as error:  # openpyxl fails in many ways on what is not a workbook
        raise UserError(
            "this is not a readable xlsx workbook. Save it as xlsx or CSV."
        ) from error

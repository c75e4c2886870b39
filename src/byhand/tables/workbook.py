"""A sheet of an xlsx workbook to rows of cells."""

import io
import re
import warnings
import zipfile
from bisect import bisect
from collections.abc import Iterator
from itertools import compress, islice
from typing import Any
from xml.etree import ElementTree

import openpyxl
from openpyxl.utils import range_boundaries

from byhand.errors import UserError
from byhand.tables.cells import Cells, Row, check_size
from byhand.tables.numbers import Stored, is_number

MOST_UNPACKED = 1_000_000_000
# openpyxl's quick, read-only mode tells of none of these, so they are found in the XML.
MERGED = re.compile(rb'mergeCell ref="(\w+:\w+)"')
HIDDEN = re.compile(rb' hidden="(?:1|true)"')
UNCOMPUTED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*>'
    rb"<f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>"
)


def sheet_xml(archive: zipfile.ZipFile, title: str) -> bytes:
    """openpyxl keeps the sheet's place in the archive private."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    (sheet,) = (s for s in book.iterfind(".//{*}sheet") if s.get("name") == title)
    (key,) = (value for name, value in sheet.items() if name.endswith("}id"))
    (path,) = (link.attrib["Target"] for link in links if link.get("Id") == key)
    return archive.read(path[1:] if path.startswith("/") else f"xl/{path}")


def fill_merged(rows: list[Row], xml: bytes) -> None:
    """A merged cell holds for each of its rows. Merged across, it is one title."""
    lines = [line for line, _ in rows]
    for area in MERGED.findall(xml):
        left, top, _, bottom = range_boundaries(area.decode())
        inside = rows[bisect(lines, top - 1) : bisect(lines, bottom)]
        for _, cells in inside:
            cells += [""] * (left - len(cells))
            cells[left - 1] = inside[0][1][left - 1]


def as_text(value: Any) -> str:
    if type(value) in (int, float):
        return Stored(value)
    return "" if value is None else str(value).removesuffix(" 00:00:00")


def sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs store wrong ones
    widest = 0
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [as_text(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        if "".join(cells).strip():
            check_size(line, widest := max(widest, len(cells)))
            yield line, cells


def pick_sheet(book: Any, name: str | None) -> Any:
    if name is None:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        tops = (islice(sheet_rows(sheet), 30) for sheet in visible)
        counts = [sum(is_number(c) for _, row in top for c in row) for top in tops]
        # The first that is a table, and not a page of notes.
        return next(compress(visible, (n >= max(counts) / 4 for n in counts)))
    for sheet in book.worksheets:
        if sheet.title.casefold() == name.casefold():
            return sheet
    raise UserError(f"there is no sheet {name!r}. The sheets are {book.sheetnames}.")


def read_workbook(content: bytes, name: str | None) -> Cells:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(entry.file_size for entry in archive.infolist()) > MOST_UNPACKED:
            raise UserError(
                f"unpacked, it is over the limit of {MOST_UNPACKED / 1e6:,.0f} MB."
            )
        # They are about styles, which we do not read.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(
                io.BytesIO(content), read_only=True, data_only=True
            )
            sheet = pick_sheet(book, name)
            xml = sheet_xml(archive, sheet.title)
            rows = list(sheet_rows(sheet))
            fill_merged(rows, xml)
    except UserError:
        raise
    except Exception as error:  # openpyxl fails in many ways on what is not a workbook
        raise UserError(
            "this is not a readable xlsx workbook. Save it as xlsx or CSV."
        ) from error
    if b"<f" in xml and (cell := UNCOMPUTED.search(xml)):
        raise UserError(
            f"the formula in cell {cell[1].decode()} has no stored value. Open the "
            "workbook in a spreadsheet program and save it first."
        )
    notes = []
    if len(book.worksheets) > 1 and name is None:
        notes.append(f"Sheet {sheet.title!r} was read; `sheet=` picks another.")
    if HIDDEN.search(xml):
        notes.append("The sheet has hidden rows or columns, read like the rest.")
    return Cells(rows, "", notes)

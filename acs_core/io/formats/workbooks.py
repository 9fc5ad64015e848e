"""Spreadsheets: xlsx by openpyxl, which keeps error cells, and xls and ods by calamine."""

import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import islice
from typing import Any, NamedTuple

from acs_core.errors import AcsError, TableError, listed, unknown
from acs_core.io.tables.grid import DateText, Grid, GridRow, ReadingDecision, number_text
from acs_core.io.tables.options import ReadOptions
from acs_core.io.tables.spelling import looks_numeric

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCOMPUTED = re.compile(
    rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>'
)


class _Sheet(NamedTuple):
    """A sheet's values, and its merged cells as 1-based (column, first row, last row)."""

    name: str
    visible: bool
    values: Callable[[], Iterable[Sequence[Any]]]
    merged: Callable[[], Iterable[tuple[int, int, int]]]


def recognises(raw: bytes) -> bool:
    """Whether the bytes start as a workbook's do. Endings lie: many an .xls is text."""
    return raw.startswith((_ZIP, _OLE))


def read(raw: bytes, name: str, options: ReadOptions) -> Grid:
    """One sheet as rows of cells."""
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl's, about styles that it drops
            kind = _kind(raw, name, options)
            sheets = _xlsx(raw, name) if kind == "xlsx" else _calamine(raw, name, options)
            sheet = _choose(sheets, name, options)
            rows = _rows(sheet, name, options)
    except (AcsError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # whatever the zip or XML parser raises, or a panic of calamine
        raise TableError(
            f"{name} is a damaged or password-protected workbook ({error}). "
            "Open it in a spreadsheet and save it again as xlsx."
        ) from None
    decisions = [
        ReadingDecision("format", kind, ""),
        ReadingDecision("sheet", sheet.name, "--sheet"),
    ]
    if kind != "xlsx":
        decisions.append(
            ReadingDecision("error cells", "empty; save as xlsx to tell them apart", "")
        )
    return Grid(
        rows=lambda start: (row for row in rows if row.line >= start),
        decisions=decisions,
    )


def _kind(raw: bytes, name: str, options: ReadOptions) -> str:
    if raw.startswith(_OLE):
        return "xls"
    archive = zipfile.ZipFile(io.BytesIO(raw))
    options.check("max_bytes", sum(p.file_size for p in archive.infolist()), f"{name}, unpacked,")
    parts = archive.namelist()
    for kind, part in (
        ("xlsx", "xl/workbook.xml"),
        ("xlsb", "xl/workbook.bin"),
        ("ods", "content.xml"),
    ):
        if part in parts:
            if kind == "ods":
                options.check("max_cells", _ods_cells(archive.read(part)), name)
            return kind
    raise TableError(f"{name} is an archive of {listed(parts)}. Unpack it, and name one table.")


def _ods_cells(content: bytes) -> int:
    """The cells with values, counted before calamine spells out those that are repeated."""
    total, rows = 0, 1
    for tag in re.finditer(rb"<table:table-(row|cell)\b([^>]*)", content):
        repeated = re.search(rb'repeated="(\d+)"', tag[2])
        times = int(repeated[1]) if repeated else 1
        if tag[1] == b"row":
            rows = times
        elif b"value-type" in tag[2]:
            total += rows * times
    return total


def _xlsx(raw: bytes, name: str) -> list[_Sheet]:
    from openpyxl import load_workbook
    from openpyxl.utils.cell import range_boundaries

    def merged(sheet: Any) -> Iterator[tuple[int, int, int]]:
        # The streaming reader tells of neither merged cells nor formulas that have no value.
        with sheet._get_source() as part:
            xml = part.read()
        if found := _UNCOMPUTED.search(xml):
            raise TableError(
                f"{name}, cell {found[1].decode()}: the formula has never been computed. "
                "Open the workbook in a spreadsheet and save it."
            )
        for cells in _MERGED.findall(xml):
            column, first, _, last = (int(n or 0) for n in range_boundaries(cells.decode()))
            yield column, first, last

    def opened(sheet: Any) -> _Sheet:
        sheet.reset_dimensions()  # some programs state them wrongly
        visible = sheet.sheet_state == "visible"
        return _Sheet(sheet.title, visible, lambda: sheet.values, lambda: merged(sheet))

    book = load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
    return [opened(sheet) for sheet in book.worksheets]


def _calamine(raw: bytes, name: str, options: ReadOptions) -> list[_Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(raw))

    def opened(title: str, visible: bool) -> _Sheet:
        sheet = book.get_sheet_by_name(title)

        def values() -> list[list[Any]]:
            bottom, right = sheet.end or (0, 0)
            options.check("max_cells", (bottom + 1) * (right + 1), name)
            return sheet.to_python(skip_empty_area=False)

        merged = [(a[1] + 1, a[0] + 1, b[0] + 1) for a, b in sheet.merged_cell_ranges or ()]
        return _Sheet(title, visible, values, lambda: merged)

    return [
        opened(sheet.name, sheet.visible == SheetVisibleEnum.Visible)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]


def _choose(sheets: list[_Sheet], name: str, options: ReadOptions) -> _Sheet:
    if options.sheet is not None:
        key = str(options.sheet).strip().casefold()
        by_name = {s.name.strip().casefold(): s for s in sheets if isinstance(options.sheet, str)}
        known = {str(position): sheet for position, sheet in enumerate(sheets)} | by_name
        if key not in known:
            raise TableError(f"{name}: {unknown('sheet', options.sheet, (s.name for s in sheets))}")
        return known[key]
    shown = [sheet for sheet in sheets if sheet.visible] or sheets
    if len(shown) > 1:
        likeness = [_likeness(sheet) for sheet in shown]
        shown = [s for s, each in zip(shown, likeness, strict=True) if each == max(likeness)]
        if len(shown) > 1 and max(likeness):
            names = listed(repr(sheet.name) for sheet in shown)
            raise TableError(f"{name} has several tables. Choose one with --sheet: {names}.")
    return shown[0]


def _likeness(sheet: _Sheet) -> int:
    """How much a sheet is like a table: 0 empty, 1 notes, 2 columns, 3 columns with numbers."""
    rows = [[c for c in map(_text, values) if c] for values in islice(sheet.values(), 200)]
    wide = [row for row in rows if len(row) > 1]
    with_numbers = sum(any(map(looks_numeric, row)) for row in wide)
    return any(rows) + (len(wide) > 1) + (with_numbers > max(1, len(wide) / 2))


def _rows(sheet: _Sheet, name: str, options: ReadOptions) -> list[GridRow]:
    rows: dict[int, list[str]] = {}
    width = 0
    for line, values in enumerate(islice(sheet.values(), options.span[1]), 1):
        cells = list(map(_text, values))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows[line], width = cells, max(width, len(cells))
            options.check("max_cell_length", max(map(len, cells)), f"{name}, line {line}: a cell")
            options.check("max_cells", len(rows) * width, name)
    options.check("max_columns", width, name)
    for cells in rows.values():
        cells += [""] * (width - len(cells))
    bottom = max(rows, default=0)
    for column, first, last in sheet.merged():
        if first in rows and column <= width:
            for line in rows.keys() & range(first + 1, min(last, bottom) + 1):
                rows[line][column - 1] = rows[first][column - 1]
    return [GridRow(*each) for each in rows.items()]


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return number_text(value)
    if isinstance(value, date):
        whole = value.isoformat(" ") if isinstance(value, datetime) else value.isoformat()
        return DateText(whole.removesuffix(" 00:00:00"))
    return unicodedata.normalize("NFC", str(value)).strip()

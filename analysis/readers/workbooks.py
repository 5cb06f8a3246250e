"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from analysis.errors import InputError, listing, nearest, quote
from analysis.readers import limits
from analysis.readers.binary import damaged
from analysis.readers.cells import to_column
from analysis.readers.headers import find_header
from analysis.readers.table import Table, fold, tidy

_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"')
_SMALL_AREA = 2_000_000  # cells; up to here the whole rectangle is cheap, however empty


class _Sheet(NamedTuple):
    name: str
    cells: np.ndarray
    lines: np.ndarray  # each row's number


def _is_mostly_empty(path: Path, part: zipfile.ZipInfo) -> bool:
    """Whether a sheet spans more cells than it has bytes, as it does if one stray cell lies far from the rest."""
    with zipfile.ZipFile(path) as archive, archive.open(part) as sheet:
        last = _LAST_CELL.search(sheet.read(4096))
    if not last:
        return False
    columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(last[1])))
    return columns * int(last[2]) > max(part.file_size, _SMALL_AREA)


def _parts(path: Path) -> list[zipfile.ZipInfo]:
    """The files inside a workbook. The old .xls format has none."""
    if not zipfile.is_zipfile(path):
        return []
    with zipfile.ZipFile(path) as archive:
        return archive.infolist()


def _has_far_cells(path: Path) -> bool:
    sheets = [part for part in _parts(path) if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part.filename)]
    return any(_is_mostly_empty(path, part) for part in sheets)


def _chosen(path: Path, sheet: str | None, everything: Sequence[str], visible: Sequence[str]) -> Sequence[str]:
    if not sheet:
        return visible
    named = [name for name in everything if fold(tidy(name)) == fold(sheet)]
    if not named:
        raise InputError(f"{path.name} has no sheet {quote(sheet)}. {nearest(sheet, everything)}")
    return named


def _whole_sheets(path: Path, sheet: str | None) -> Iterator[_Sheet]:
    """calamine is fast, but holds every cell of a sheet's rectangle."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with CalamineWorkbook.from_path(path) as book:
            visible = [own.name for own in book.sheets_metadata if own.visible == SheetVisibleEnum.Visible]
            for name in _chosen(path, sheet, book.sheet_names, visible):
                cells = book.get_sheet_by_name(name, load_merged_cells=False)
                limits.check_size(path.name, columns=cells.width)
                if cells.start:
                    grid = np.array(cells.to_python(preserve_errors=True), dtype=object)
                    yield _Sheet(name, grid, np.arange(len(grid)) + cells.start[0] + 1)
    except CalamineError as error:
        raise damaged(path, "a workbook", error) from None


def _filled_rows(path: Path, sheet: str | None) -> Iterator[_Sheet]:
    """openpyxl is slow, but reads only the cells that are there."""
    from openpyxl import load_workbook

    with closing(load_workbook(path, read_only=True, data_only=True)) as book:
        visible = [own.title for own in book.worksheets if own.sheet_state == "visible"]
        for name in _chosen(path, sheet, [own.title for own in book.worksheets], visible):
            book[name].reset_dimensions()
            filled = {}
            for line, row in enumerate(book[name].iter_rows(values_only=True), start=1):
                cells = {place: cell for place, cell in enumerate(row) if cell is not None and tidy(str(cell))}
                if cells:
                    limits.check_size(path.name, columns=max(cells) + 1)
                    filled[line] = cells
            places = sorted({place for cells in filled.values() for place in cells})
            grid = [[cells.get(place, "") for place in places] for cells in filled.values()]
            yield _Sheet(name, np.array(grid, dtype=object), np.array(list(filled)))


def _table(path: Path, sheet: _Sheet) -> Table:
    columns = tuple(to_column("", values) for values in sheet.cells.T)
    grid = Table(path.name, columns, sheet.lines, f"workbook, sheet {quote(sheet.name)}")
    return find_header(grid).apply(grid)


def read_workbook(path: Path, sheet: str | None, wanted: Sequence[str]) -> Table:
    """The named sheet, or else the only one that holds a table with the wanted columns."""
    try:
        if sum(part.file_size for part in _parts(path)) > limits.UNPACKED_BYTES:
            raise InputError(f"{path.name} unpacks to more than the limit of 2 GB. Save it as CSV.")
        read = _filled_rows if _has_far_cells(path) else _whole_sheets
        tables = {own.name: _table(path, own) for own in read(path, sheet) if len(own.lines) > 1}
    except zipfile.BadZipFile as error:
        raise damaged(path, "a workbook", error) from None
    if not tables:
        raise InputError(f"{path.name} is empty. Export it again, or name another sheet.")

    def fit(name: str) -> tuple[int, bool]:
        table = tables[name]
        return sum(bool(table.find(column)) for column in wanted), len(table.columns) > 1

    best = [name for name in tables if fit(name) == max(map(fit, tables))]
    if len(best) > 1:
        raise InputError(
            f"{path.name} has several sheets that could be meant: {listing(best)}. Name one with `sheet`. In a study "
            f"file, put sheet = {quote(best[0])}, for example, beside the file."
        )
    return tables[best[0]]

"""CSV, TSV and other separated text."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes

from analysis.errors import InputError, quote
from analysis.readers import limits
from analysis.readers.cells import frame_table
from analysis.readers.headers import HEAD, Header, find_header
from analysis.readers.table import Table

_SAMPLE_BYTES = 32_000_000  # from which the encoding is detected
_HEAD_BYTES = 4_000_000  # in which the separator and the header are looked for
_BLOCK_BYTES = 1 << 22
# Left to choose from all code pages, the library takes Windows-1252 for Windows-1250. It prefers UTF-8 to a code page
# only if it has also tried ASCII.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]
_MOST_MESS = 0.3  # the default refuses short files with an accent; from 0.5, Chinese passes for Windows-1252
_FORMS = {",": "CSV", ";": "CSV with semicolons", "\t": "TSV", "|": "CSV with bars"}
_NAME_THE_ENCODING = (
    'Save it as CSV in UTF-8, or name its encoding with `encoding`. In a study file, put encoding = "gbk", for '
    "example, beside the file."
)


@dataclass(frozen=True)
class Opening:
    """The start of a text file, and what it shows about the rest."""

    text: str
    encoding: str
    separator: str


def read_opening(path: Path, encoding: str | None) -> Opening:
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        sample = sample[: sample.rfind(b"\n")]  # not in the middle of a character
    encoding = _known_encoding(encoding) if encoding else _detect_encoding(sample, path.name)
    with decoding(path, encoding):
        text = codecs.getincrementaldecoder(encoding)().decode(sample[:_HEAD_BYTES]).removeprefix("\ufeff")
        if "\0" in text:
            raise UnicodeError
    separator = max(_FORMS, key=lambda candidate: _evenness(_row_widths(text, candidate)))
    return Opening(text, encoding, separator)


def _detect_encoding(sample: bytes, source: str) -> str:
    match = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=_MOST_MESS).best()
    if match is None:
        raise InputError(f"{source} is not text in UTF-8, UTF-16 or Windows-1252. {_NAME_THE_ENCODING}")
    return match.encoding.replace("ascii", "utf_8")


def _known_encoding(encoding: str) -> str:
    try:
        "a".encode(encoding)  # Python also knows codecs that are not for text
    except (LookupError, ValueError):
        raise InputError(f'The encoding {quote(encoding)} is unknown. Use a name such as "cp1250".') from None
    return encoding


@contextmanager
def decoding(path: Path, encoding: str) -> Iterator[None]:
    """Turn a failure to decode the file into a message for its owner."""
    try:
        yield
    except UnicodeError:
        raise InputError(f"{path.name} is not text in {encoding} throughout. {_NAME_THE_ENCODING}") from None


def _row_widths(text: str, separator: str) -> list[int]:
    """The number of cells in each of the first rows."""
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    widths = []
    with suppress(csv.Error):  # a wrong separator can leave a quoted cell open for ever
        for row in islice(rows, 4 * HEAD):
            widths.append(len(row))
    return widths


def _evenness(widths: list[int]) -> tuple[int, int, int]:
    """The right separator cuts most rows, and cuts them alike. Libraries' sniffers fail on titles above a header."""
    cut = Counter(width for width in widths if width > 1)
    if not cut:
        return 0, 0, 1
    tenths_cut = round(10 * cut.total() / len(widths))
    usual_width, rows_of_that_width = cut.most_common(1)[0]
    return tenths_cut, rows_of_that_width, usual_width


def check_length(path: Path) -> None:
    """Refuse an overlong file before any of it is parsed."""
    line_feeds = 0
    carriage_returns = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            line_feeds += block.count(b"\n")
            if not line_feeds:
                carriage_returns += block.count(b"\r")
            limits.check_size(path.name, rows=(line_feeds or carriage_returns) - 1)


def read_delimited(path: Path, encoding: str | None, chunk_rows: int) -> Iterator[Table]:
    opening = read_opening(path, encoding)
    widths = _row_widths(opening.text, opening.separator)
    if not widths or not opening.text.strip():
        raise InputError(f"{path.name} is empty, or its first row never ends. Export it again.")
    limits.check_size(path.name, columns=max(widths))

    header: Header | None = None
    for grid in _grids(path, opening, max(widths), chunk_rows):
        header = header or find_header(grid)
        table = header.apply(grid)
        named = max(widths[header.first_line - 1 : header.last_line])
        for unnamed in table.columns[named:]:
            if unnamed.counts:
                raise _too_wide(path, table.lines[unnamed.filled][0])
        yield replace(table, columns=table.columns[:named])


def _grids(path: Path, opening: Opening, width: int, chunk_rows: int) -> Iterator[Table]:
    """The file's cells as they were typed, with the header and any title still among them."""
    form = f"{_FORMS[opening.separator]}, {opening.encoding}"
    line = 1
    try:
        with (
            decoding(path, opening.encoding),
            pd.read_csv(
                path,
                sep=opening.separator,
                encoding=opening.encoding,
                names=range(width + 1),  # at the start of a chunk, pandas would drop a cell too many without a word
                dtype=pd.ArrowDtype(pa.large_string()),
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                chunksize=chunk_rows,
            ) as chunks,
        ):
            for chunk in chunks:
                yield replace(frame_table(chunk, path.name, form, line), separator=opening.separator)
                line += len(chunk)
    except pd.errors.ParserError as error:
        raise _broken_row(path, str(error)) from None


def _broken_row(path: Path, message: str) -> InputError:
    too_wide = re.search(r"in line (\d+), saw", message)
    if too_wide:
        return _too_wide(path, int(too_wide[1]))
    unclosed = re.search(r"starting at row (\d+)", message)
    cause = f"row {int(unclosed[1]) + 1} opens a quotation mark that never closes" if unclosed else message
    return InputError(f"{path.name}: {cause}. Mend that row, or export the file again.")


def _too_wide(path: Path, line: int) -> InputError:
    return InputError(
        f"{path.name}: row {line} has more cells than the header, so its values may have shifted. Put "
        "quotation marks around any cell that holds the separator, or give every column a header."
    )

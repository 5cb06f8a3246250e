"""CSV, TSV and other separated text."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
from charset_normalizer import from_bytes
from pyarrow import csv as arrow_csv

from analysis.errors import InputError, quote
from analysis.readers import limits
from analysis.readers.cells import frame_table
from analysis.readers.headers import HEAD, find_header
from analysis.readers.table import Table

_SAMPLE_BYTES = 32_000_000
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SEPARATORS = {",": "CSV", ";": "CSV with semicolons", "\t": "TSV", "|": "CSV with bars"}


def encoding_of(data: bytes, source: str) -> str:
    # Left to choose from all code pages, the library takes Windows-1252 for Windows-1250.
    # Its best guess for a few Chinese words in UTF-8 can be Windows-1252, so the first that fits is taken.
    fitting = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0)
    best = min((match.encoding for match in fitting if match.encoding in _ENCODINGS), key=_ENCODINGS.index, default="")
    if not best and data:
        raise InputError(
            f"{source} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, or name its "
            'encoding in the study file, as in encoding = "shift_jis".'
        )
    return best or "utf_8"


def check_length(path: Path) -> None:
    """Refuse an overlong file before any of it is parsed."""
    feeds = returns = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            feeds += block.count(b"\n")
            returns += 0 if feeds else block.count(b"\r")
            limits.check_size(path.name, rows=(feeds or returns) - 1)


def read_delimited(path: Path, encoding: str | None, chunk_rows: int) -> Iterator[Table]:
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        sample = sample[: sample.rfind(b"\n")]  # not in the middle of a character
    encoding = encoding or encoding_of(sample, path.name)
    try:
        "a".encode(encoding)  # Python also knows codecs that are not for text
    except (LookupError, ValueError):
        raise InputError(f'The encoding {quote(encoding)} is unknown. Use a name such as "cp1250".') from None
    try:
        head = codecs.getincrementaldecoder(encoding)().decode(sample[:4_000_000])
        if "\0" in head:
            raise UnicodeError
        yield from _tables(path, encoding, head.removeprefix("\ufeff"), chunk_rows)
    except UnicodeError:
        raise InputError(
            f"{path.name} is not text in {encoding} throughout. Save it as CSV in UTF-8, or name the right "
            'encoding in the study file, as in encoding = "cp1252".'
        ) from None
    except pd.errors.ParserError as error:
        if found := re.search(r"in line (\d+), saw", str(error)):
            raise _too_wide(path, int(found[1])) from None
        opened = re.search(r"starting at row (\d+)", str(error))
        cause = f"row {int(opened[1]) + 1} opens a quotation mark that never closes" if opened else error
        raise InputError(f"{path.name}: {cause}. Mend that row, or export the file again.") from None


def _tables(path: Path, encoding: str, head: str, chunk_rows: int) -> Iterator[Table]:
    separator, widths = _separator(head)
    if not widths or not head.strip():
        raise InputError(f"{path.name} is empty, or its first row never ends. Export it again.")
    limits.check_size(path.name, columns=max(widths))
    even = len(set(widths) - {0}) == 1 and f'{separator} "' not in head
    header, line = None, 1
    for chunk in _chunks(path, encoding, separator, max(widths), chunk_rows, even):
        grid = frame_table(chunk, path.name, f"{_SEPARATORS[separator]}, {encoding}", line)
        line += len(chunk)
        header = header or find_header(grid)
        table = header.apply(replace(grid, separator=separator))
        for beyond in table.columns[max(widths[header.first_line - 1 : header.last_line]) :]:
            if beyond.counts:
                raise _too_wide(path, table.lines[beyond.filled][0])
        yield table


def _chunks(path: Path, encoding: str, separator: str, width: int, rows: int, even: bool) -> Iterator[pd.DataFrame]:
    """Arrow reads five times as fast as pandas, but only rows of one width. pandas takes over where it stops."""
    names, done, batches = list(map(str, range(width))), 0, list[pa.RecordBatch]()
    options = (
        arrow_csv.ReadOptions(column_names=names, encoding=encoding, use_threads=False),
        arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    with suppress(pa.ArrowInvalid), path.open("rb") as file:
        for batch in chain(arrow_csv.open_csv(file, *options), [None]) if even else ():
            if batch is not None and re.search("[\r\n]", batch[-1][-1].as_py()):
                break  # a quotation mark may be open, which Arrow lets pass
            if batches and (batch is None or sum(map(len, batches)) >= rows):
                yield pa.Table.from_batches(batches).to_pandas(use_threads=False)
                done, batches = done + sum(map(len, batches)), []
            if batch is None:
                return
            batches.append(batch)
    as_typed = {"dtype": "str", "na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
    with pd.read_csv(
        path, sep=separator, encoding=encoding, names=names, skiprows=done, chunksize=rows, **as_typed
    ) as rest:
        yield from rest


def _too_wide(path: Path, line: int) -> InputError:
    return InputError(
        f"{path.name}: row {line} has more cells than the header, so its values may have shifted. Put "
        "quotation marks around any cell that holds the separator, or give every column a header."
    )


def _separator(head: str) -> tuple[str, list[int]]:
    """The separator that cuts the first rows most evenly, and the number of cells in each."""
    widths: dict[str, list[int]] = {}
    for separator in _SEPARATORS:
        widths[separator] = []
        rows = csv.reader(io.StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):  # a wrong separator can leave a quoted cell open for ever
            for row in islice(rows, 4 * HEAD):
                widths[separator].append(len(row))

    def evenness(separator: str) -> tuple[int, int, int]:
        cut = Counter(width for width in widths[separator] if width > 1)
        width, rows = cut.most_common(1)[0] if cut else (1, 0)
        return round(10 * cut.total() / max(len(widths[separator]), 1)), rows, width

    best = max(_SEPARATORS, key=evenness)
    return best, widths[best]

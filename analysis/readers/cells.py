"""Typed values, as workbooks and data frames hold them, to tidy text."""

import datetime as dt
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.readers.table import Column, Table, tidy

_SAMPLE = 100_000  # cells that are searched for repeats
_MOSTLY_DISTINCT = 0.95
_MAY_BE_UNTIDY = "^[ ']| $|  |[^ -~]"  # padding, a leading apostrophe, two spaces, or anything but printable ASCII


class _Encoded(NamedTuple):
    codes: np.ndarray  # each cell's place in `texts`, or -1 for a missing value
    texts: list[str]


def _float_text(value: float | np.floating) -> str:
    return str(value).removesuffix(".0")


def cell_text(value: Any) -> str:
    """Write a value as a CSV file would have it. A duration becomes its number of seconds."""
    if isinstance(value, str):
        return tidy(value)
    if isinstance(value, float | np.floating):
        return _float_text(value)
    if isinstance(value, dt.timedelta):
        return _float_text(value.total_seconds())
    return tidy(str(value))


def _encode_with_arrow(values: pd.Series) -> _Encoded:
    """Encode text, whole numbers or times. A log has millions of distinct ones, so Python sees only the untidy ones."""
    cells = pa.Table.from_pandas(values.to_frame("cells"), preserve_index=False)["cells"].combine_chunks()
    rarely_repeats = len(cells) > _SAMPLE and len(cells[:_SAMPLE].unique()) > _MOSTLY_DISTINCT * _SAMPLE
    if rarely_repeats:  # looking for repeats would cost more than it saves
        codes = np.arange(len(cells))
        distinct = cells
    else:
        encoded = cells.dictionary_encode()
        codes = encoded.indices.fill_null(-1).to_numpy()
        distinct = encoded.dictionary
    if pa.types.is_timestamp(distinct.type):
        distinct = distinct.cast(pa.timestamp("s"), safe=False)  # in UTC
    distinct = distinct.cast(pa.large_string()).fill_null("")
    texts = distinct.to_numpy(zero_copy_only=False).tolist()
    for place in np.flatnonzero(pc.match_substring_regex(distinct, _MAY_BE_UNTIDY)).tolist():
        texts[place] = tidy(texts[place])
    return _Encoded(codes, texts)


def _encode_with_pandas(values: pd.Series) -> _Encoded:
    """Encode floats, or values of any other or of mixed types."""
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:  # a formula's error, or a list in a Parquet column
        codes, distinct = pd.factorize(values.map(cell_text, na_action="ignore"))
    if distinct.dtype == np.float32:  # as a Python float, 0.1 would become 0.10000000149
        return _Encoded(codes, [_float_text(value) for value in distinct.to_numpy()])
    write = _float_text if distinct.dtype == np.float64 else cell_text
    return _Encoded(codes, [write(value) for value in distinct.tolist()])


def to_column(name: Any, values: pd.Series | np.ndarray) -> Column:
    """Turn values of any type into a column of tidy text."""
    values = pd.Series(values, dtype=values.dtype, copy=False)
    # In NumPy's letters, U is text, i and u are whole numbers, and M is a time.
    suits_arrow = isinstance(values.dtype, pd.StringDtype) or values.dtype.kind in "UiuM"
    encoded = _encode_with_arrow(values) if suits_arrow else _encode_with_pandas(values)
    # Missing values have the code -1, and get a blank text at the front.
    return Column(cell_text(name), encoded.codes.astype(np.int32) + 1, ["", *encoded.texts])


def frame_table(frame: pd.DataFrame, source: str, form: str, first_line: int = 1) -> Table:
    """Turn a data frame into a table. Each named level of its index becomes a column."""
    if any(frame.index.names):
        levels = [name for name in frame.index.names if name and name not in frame.columns]
        frame = frame.reset_index(levels)
    columns = tuple(to_column(name, values) for name, values in frame.items())
    return Table(source, columns, np.arange(len(frame)) + first_line, form)

"""Typed values, as workbooks and data frames hold them, to tidy text."""

import datetime as dt
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.readers.table import Column, Table, tidy

_SAMPLE = 100_000


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return tidy(value)
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    if isinstance(value, dt.timedelta):
        return cell_text(value.total_seconds())
    return tidy(str(value))


def _from_arrow(values: pa.Array) -> tuple[np.ndarray, list[str]]:
    """Text, whole numbers and times. A log has millions of distinct ones, so Python sees only the untidy ones."""
    if len(values) > _SAMPLE and len(values[:_SAMPLE].unique()) > 0.95 * _SAMPLE:
        codes = np.arange(len(values))  # looking for repeats would cost more than it saves
        distinct = values
    else:
        encoded = values.dictionary_encode()
        codes = encoded.indices.fill_null(-1).to_numpy()
        distinct = encoded.dictionary
    if pa.types.is_timestamp(distinct.type):
        distinct = distinct.cast(pa.timestamp("s"), safe=False)  # in UTC
    distinct = distinct.cast(pa.large_string()).fill_null("")
    texts = distinct.to_numpy(zero_copy_only=False).tolist()
    for i in np.flatnonzero(pc.match_substring_regex(distinct, "^[ ']| $|  |[^ -~]")).tolist():
        texts[i] = tidy(texts[i])
    return codes, texts


def _from_objects(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    try:
        codes, distinct = pd.factorize(values)
    except TypeError:  # a formula's error, or a list in a Parquet column
        codes, distinct = pd.factorize(values.map(cell_text, na_action="ignore"))
    # As a Python float, the float32 0.1 would become 0.10000000149.
    return codes, list(map(cell_text, distinct.to_numpy() if distinct.dtype == np.float32 else distinct.tolist()))


def to_column(name: Any, values: pd.Series | np.ndarray) -> Column:
    values = pd.Series(values, dtype=values.dtype, copy=False)
    if isinstance(values.dtype, pd.StringDtype) or values.dtype.kind in "UiuM":
        arrow = pa.Table.from_pandas(values.to_frame("values"), preserve_index=False)["values"]
        codes, texts = _from_arrow(arrow.combine_chunks())
    else:
        codes, texts = _from_objects(values)
    # Missing values have the code -1, and get a blank text at the front.
    return Column(cell_text(name), codes.astype(np.int32) + 1, ["", *texts])


def frame_table(frame: pd.DataFrame, source: str, form: str, first_line: int = 1) -> Table:
    if any(frame.index.names):
        frame = frame.reset_index([n for n in frame.index.names if n and n not in frame.columns])
    columns = tuple(to_column(name, values) for name, values in frame.items())
    return Table(source, columns, np.arange(len(frame)) + first_line, form)

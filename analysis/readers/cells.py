"""Typed values, as workbooks and data frames hold them, to tidy text."""

import datetime as dt
from typing import Any

import numpy as np
import pandas as pd

from analysis.readers.table import Column, Table, tidy


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return tidy(value)
    if isinstance(value, float | np.floating):
        return str(value).removesuffix(".0")
    if isinstance(value, dt.timedelta):
        return cell_text(value.total_seconds())
    return tidy(str(value))


def to_column(name: Any, values: pd.Series | np.ndarray) -> Column:
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, distinct = values.array.codes, values.dtype.categories  # type: ignore[union-attr]
    else:
        try:
            codes, distinct = pd.factorize(values)
        except TypeError:  # a formula's error, or a list in a Parquet column
            codes, distinct = pd.factorize(pd.Series(values).map(cell_text, na_action="ignore"))
    if distinct.dtype == np.float32:  # 0.1 should not become 0.10000000149
        distinct = distinct.astype(str)
        texts = [text.removesuffix(".0") for text in distinct]
    else:
        texts = [cell_text(value) for value in distinct.tolist()]
    # Gaps have the code -1, and get a blank text at the front.
    return Column(cell_text(name), codes.astype(np.int32) + 1, ["", *texts])


def frame_table(frame: pd.DataFrame, source: str, form: str, first_line: int = 1) -> Table:
    if any(frame.index.names):
        frame = frame.reset_index([n for n in frame.index.names if n and n not in frame.columns])
    columns = tuple(to_column(name, values) for name, values in frame.items())
    return Table(source, columns, np.arange(len(frame)) + first_line, form)

"""Tables and columns, for the readers of ratings, lists, vectors and logins."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.readers.cells import frame_table
from analysis.readers.datasets import named_if_number, read_dataset
from analysis.readers.numbers import quantities
from analysis.readers.roles import column_for
from analysis.readers.table import Column, Table

Data: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def table_of(frame: pd.DataFrame) -> Table:
    """Turn a data frame into a table of text, and refuse an empty one."""
    if frame.empty:
        raise InputError("The data frame has no rows.")
    return frame_table(frame, "The data frame", "")


def parts_of(data: Data, unnamed: Sequence[str], numeric: int, **options: str | None) -> Iterable[Table]:
    """A file has the `unnamed` columns if the cell at `numeric` in its first row is a number."""
    if isinstance(data, pd.DataFrame):
        return [table_of(data)]
    return read_dataset(Path(data), named_if_number(numeric, *unnamed), **options)


def required(table: Table, role: str, named: str | None = None) -> Column:
    """The column with this role, which must have no blank cell."""
    return filled(table, column_for(table, role, named), role)


def filled(table: Table, column: Column, role: str) -> Column:
    if not column.filled.all():
        raise table.error(column, ~column.filled, f"the {role} is missing. Fill it in, or delete the row.")
    return column


def complete_numbers(table: Table, column: Column) -> np.ndarray:
    """Read a column's numbers, and refuse a cell that has none."""
    values = quantities(table, column, remedy="Correct it, or delete the row.")
    if np.isnan(values).any():
        raise table.error(column, np.isnan(values), "the number is missing. Fill it in, or delete the row.")
    return values

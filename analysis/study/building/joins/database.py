"""A temporary DuckDB database for logs, which are read into it in parts and so may exceed memory.

Only names of our own ever reach SQL. Users' names and values travel in data frames. Each table of events has the column
`key`, which holds the group that a `Join` gave the row.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@dataclass(frozen=True)
class Database:
    connection: "DuckDBPyConnection"
    groups: int  # how many values `key` can take

    def append(self, table: str, columns: Mapping[str, np.ndarray], keep: np.ndarray) -> None:
        """Add the kept rows to a table, which is made if it is new. NaN becomes NULL."""
        part = pd.DataFrame({name: values[keep] for name, values in columns.items()})
        self.connection.register("part", part)
        self.connection.execute(f"CREATE TABLE IF NOT EXISTS {table} AS FROM part LIMIT 0")
        self.connection.execute(f"INSERT INTO {table} FROM part")
        self.connection.unregister("part")

    def is_empty(self, table: str) -> bool:
        return not self.connection.execute(f"FROM {table} LIMIT 1").fetchall()

    def by_group(self, query: str, absent: float = np.nan) -> np.ndarray:
        """Run a query that selects `key` and `value`. A group that it does not select gets the `absent` value."""
        selected = self.connection.execute(query).df()
        values = np.full(self.groups, absent)
        values[selected["key"].to_numpy(int)] = selected["value"].to_numpy(float, na_value=np.nan)
        return values

    def aggregate(self, expression: str, table: str, absent: float = np.nan) -> np.ndarray:
        """Give an aggregate of each group's rows, such as count(*)."""
        return self.by_group(f"SELECT key, {expression} AS value FROM {table} GROUP BY key", absent)


@contextmanager
def temporary_database(groups: int) -> Iterator[Database]:
    import duckdb

    with TemporaryDirectory() as overflow:
        # One thread adds floats in one order, so a rerun gives the same digits.
        settings = {"temp_directory": overflow, "memory_limit": "600MB", "threads": "1"}
        with duckdb.connect(config=settings) as connection:  # type: ignore[arg-type]
            yield Database(connection, groups)

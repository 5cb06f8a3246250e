"""Features that sum up an event log. The log is read in parts into DuckDB, so it may exceed memory."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.readers.files import read_chunks
from analysis.readers.numbers import BLANKS, is_listed, parse_number, quantities
from analysis.readers.source import Source, source_of
from analysis.readers.table import Column, Table, fold
from analysis.study import spec
from analysis.study.building.joins.join import Join, Joined, join_on
from analysis.study.building.shape.entries import Entries, Values

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Database

# Only names of our own ever reach SQL. Users' names and values travel in data frames.
_SQL = {"count": "count({})", "mean": "favg({})", "sum": "coalesce(fsum({}), 0)", "distinct": "count(DISTINCT {})"}


@contextmanager
def database() -> Iterator["Database"]:
    import duckdb

    # One thread adds floats in one order, so a rerun gives the same digits.
    with TemporaryDirectory() as spill:
        settings = {"temp_directory": spill, "memory_limit": "600MB", "threads": "1"}
        with duckdb.connect(config=settings) as connection:  # type: ignore[arg-type]
            yield connection


def append(db: "Database", name: str, columns: Mapping[str, np.ndarray], keep: np.ndarray) -> None:
    """Add the kept rows to a table. NaN becomes NULL."""
    db.register("part", pd.DataFrame({column: values[keep] for column, values in columns.items()}))
    db.execute(f"CREATE TABLE IF NOT EXISTS {name} AS FROM part LIMIT 0; INSERT INTO {name} FROM part")
    db.unregister("part")


def per_group(db: "Database", query: str, groups: int, absent: float = np.nan) -> np.ndarray:
    """The result of a query that selects a group's number and one value."""
    result = db.execute(query).df().to_numpy(float, na_value=np.nan)
    values = np.full(groups, absent)
    values[result[:, 0].astype(int)] = result[:, 1]
    return values


def check_matches(db: "Database", name: str, join: Join, last: Table | None, file: str) -> None:
    if last is None or not len(last):
        raise InputError(f"{file} has no rows. Export it again, or remove it from the study file.")
    if not db.execute(f"FROM {name} LIMIT 1").fetchall():
        raise join.no_match(last)


def read_log(log: spec.Log, entries: Entries, folder: Path) -> tuple[Joined, Source]:
    join = join_on(log.key, entries, log.file)
    wanted = [*join.theirs, *(feature.of for feature in log.features.values() if feature.of)]
    rows = 0
    last = None
    with database() as db:
        for part in filter(len, read_chunks(folder / log.file, wanted=wanted, **log.options)):
            columns = {f"v{i}": _values(part, how, log.missing) for i, how in enumerate(log.features.values())}
            group = join.groups(part)
            append(db, "events", {"g": group, **columns}, group >= 0)
            rows += len(part)
            last = part
        check_matches(db, "events", join, last, log.file)
        features = {}
        for i, (name, feature) in enumerate(log.features.items()):
            query = f"SELECT g, {_SQL[feature.how].format(f'v{i}')} FROM events GROUP BY g"
            result = per_group(db, query, len(join.matcher), np.nan if feature.how == "mean" else 0.0)
            features[name] = Values(join.spread(result), join.per_person)
        seen = per_group(db, "SELECT DISTINCT g, 1 FROM events", len(join.matcher))
    assert last is not None
    return Joined(features, join.spread(seen) == 1, last.source), source_of(last, folder / log.file, rows)


def _values(part: Table, feature: spec.Aggregate, missing: tuple[str, ...]) -> np.ndarray:
    if not feature.of:
        return np.ones(len(part), np.int8)
    if feature.how in ("mean", "sum"):
        return quantities(part, part[feature.of], missing, "List it under `missing` in [[logs]], or correct it.")
    return _fingerprints(part[feature.of], missing)


def _fingerprints(column: Column, missing: tuple[str, ...]) -> np.ndarray:
    """Each text as a 64-bit hash that is the same in every part of a file; missing where it is blank."""
    texts = np.array([fold(text) for text in column.texts], dtype=object)
    blank = np.array([t in BLANKS or (bool(missing) and is_listed(t, parse_number(t), missing)) for t in texts])
    return pd.arrays.IntegerArray(pd.util.hash_array(texts)[column.codes], blank[column.codes])

"""Features that sum up an event log, such as each person's number of clicks."""

from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.readers.files import read_chunks
from analysis.readers.numbers import BLANKS, is_listed, parse_number, quantities
from analysis.readers.source import Source, source_of
from analysis.readers.table import Column, Table, fold
from analysis.study import spec
from analysis.study.building.joins.database import temporary_database
from analysis.study.building.joins.join import Joined, join_on
from analysis.study.building.shape.entries import Entries, Values

# favg and fsum use Kahan's summation, which keeps the rounding errors of a long log small.
_AGGREGATES = {
    "count": "count({})",
    "mean": "favg({})",
    "sum": "coalesce(fsum({}), 0)",
    "distinct": "count(DISTINCT {})",
}


def empty_log(file: str) -> InputError:
    return InputError(f"{file} has no rows. Export it again, or remove it from the study file.")


def read_log(log: spec.Log, entries: Entries, folder: Path) -> tuple[Joined, Source]:
    """Compute the features of one [[logs]] table. Someone without events has counts and sums of 0, and no mean."""
    path = folder / log.file
    join = join_on(log.key, entries, log.file)
    wanted = [*join.theirs, *(feature.of for feature in log.features.values() if feature.of)]
    sql_name = {name: f"feature_{number}" for number, name in enumerate(log.features)}
    rows = 0
    last_part = None
    with temporary_database(len(join.matcher)) as database:
        for part in read_chunks(path, wanted=wanted, **log.options):
            if not len(part):
                continue
            columns = {sql_name[name]: _values(part, feature, log.missing) for name, feature in log.features.items()}
            columns["key"] = join.groups(part)
            database.append("events", columns, keep=columns["key"] >= 0)
            rows += len(part)
            last_part = part
        if last_part is None:
            raise empty_log(log.file)
        if database.is_empty("events"):
            raise join.no_match(last_part)

        features = {}
        for name, feature in log.features.items():
            expression = _AGGREGATES[feature.how].format(sql_name[name])
            by_group = database.aggregate(expression, "events", absent=np.nan if feature.how == "mean" else 0.0)
            features[name] = Values(join.spread(by_group), join.per_person)
        events = join.spread(database.aggregate("count(*)", "events"))
    return Joined(features, events > 0, last_part.source), source_of(last_part, path, rows)


def _values(part: Table, feature: spec.Aggregate, missing: tuple[str, ...]) -> np.ndarray:
    """Give what each row contributes to a feature."""
    if not feature.of:
        return np.ones(len(part), np.int8)
    if feature.how in ("mean", "sum"):
        return quantities(part, part[feature.of], missing, "List it under `missing` in [[logs]], or correct it.")
    return _hashes(part[feature.of], missing)


def _hashes(column: Column, missing: tuple[str, ...]) -> np.ndarray:
    """Turn each text into a 64-bit hash, which is the same in every part of a file. A blank cell is missing."""
    texts = np.array([fold(text) for text in column.texts], dtype=object)
    is_missing = np.array([text in BLANKS for text in texts])
    if missing:
        is_missing |= [is_listed(text, parse_number(text), missing) for text in texts]
    hashes = pd.util.hash_array(texts)
    return pd.arrays.IntegerArray(hashes[column.codes], is_missing[column.codes])

"""SPSS, Stata and Parquet."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from analysis.errors import InputError
from analysis.readers import limits
from analysis.readers.cells import cell_text, frame_table
from analysis.readers.table import Table, tidy

_DURATION = re.compile(r"[DM]?TIME")  # SPSS's formats for them


def damaged(path: Path, form: str, error: Exception) -> InputError:
    return InputError(f"{path.name} cannot be read as {form} ({error}). Export or save it again.")


def read_labelled(path: Path, encoding: str | None) -> Table:
    """An SPSS or Stata file. Codes that it declares as missing become blanks."""
    import pyreadstat

    is_stata = path.suffix.lower() == ".dta"
    read = partial(pyreadstat.read_dta if is_stata else pyreadstat.read_sav, path, encoding=encoding)
    try:
        _, about = read(metadataonly=True)
        limits.check_size(path.name, about.number_rows or 0, about.number_columns or 0)
        frame, about = read()
        # As times of day, durations would start again at 24 hours.
        durations = [name for name, form in about.original_variable_types.items() if _DURATION.match(form or "")]
        if durations:
            seconds, _ = read(usecols=durations, disable_datetime_conversion=True)
            frame[durations] = seconds[durations].map(_clock_time, na_action="ignore")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise damaged(path, "a Stata file" if is_stata else "an SPSS file", error) from None

    table = frame_table(frame, path.name, "Stata" if is_stata else "SPSS")
    columns = []
    for column, name in zip(table.columns, about.column_names, strict=True):
        labels = {cell_text(code): tidy(label) for code, label in about.variable_value_labels.get(name, {}).items()}
        question = tidy(about.column_names_to_labels.get(name) or "")
        columns.append(replace(column, labels=labels, question=question))
    return replace(table, columns=tuple(columns))


def _clock_time(seconds: float) -> str:
    if seconds < 0:  # a code for no answer
        return cell_text(seconds)
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{milliseconds / 1000:06.3f}".removesuffix(".000")


def read_parquet(path: Path, chunk_rows: int, limited: bool) -> Iterator[Table]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            limits.check_size(path.name, file.metadata.num_rows if limited else 0, file.metadata.num_columns)
            line = 1
            for batch in [file.read()] if limited else file.iter_batches(chunk_rows):
                # Without the option, long identifiers in a column with gaps would be rounded to floats.
                yield frame_table(batch.to_pandas(integer_object_nulls=True), path.name, "Parquet", line)
                line += len(batch)
    except (pyarrow.ArrowInvalid, pyarrow.ArrowNotImplementedError, OSError) as error:
        raise damaged(path, "a Parquet file", error) from None

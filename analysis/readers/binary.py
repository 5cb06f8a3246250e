"""Read SPSS, Stata and Parquet files."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from analysis.errors import InputError
from analysis.readers import limits
from analysis.readers.cells import cell_text, frame_table
from analysis.readers.table import Table, tidy

_DURATION_FORMAT = re.compile(r"[DM]?TIME")  # of SPSS


def damaged(path: Path, form: str, error: Exception) -> InputError:
    return InputError(f"{path.name} cannot be read as {form} ({error}). Export or save it again.")


def read_labelled(path: Path, encoding: str | None) -> Table:
    """Read an SPSS or Stata file, with its labels. Codes that it declares as missing become blanks."""
    import pyreadstat

    is_stata = path.suffix.lower() == ".dta"
    read = partial(pyreadstat.read_dta if is_stata else pyreadstat.read_sav, path, encoding=encoding)
    try:
        _, metadata = read(metadataonly=True)
        limits.check_size(path.name, metadata.number_rows or 0, metadata.number_columns or 0)
        frame, metadata = read()
        # As times of day, durations would start again at 24 hours.
        formats = metadata.original_variable_types
        durations = [name for name in formats if _DURATION_FORMAT.match(formats[name] or "")]
        if durations:
            seconds, _ = read(usecols=durations, disable_datetime_conversion=True)
            frame[durations] = seconds[durations].map(_clock_time, na_action="ignore")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise damaged(path, "a Stata file" if is_stata else "an SPSS file", error) from None

    table = frame_table(frame, path.name, "Stata" if is_stata else "SPSS")
    columns = []
    for column, name in zip(table.columns, metadata.column_names, strict=True):
        value_labels = metadata.variable_value_labels.get(name, {})
        labels = {cell_text(code): tidy(label) for code, label in value_labels.items()}
        question = tidy(metadata.column_names_to_labels.get(name) or "")
        columns.append(replace(column, labels=labels, question=question))
    return replace(table, columns=tuple(columns))


def _clock_time(seconds: float) -> str:
    """Write a duration as hours:minutes:seconds."""
    if seconds < 0:  # a code for no answer
        return cell_text(seconds)
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{milliseconds / 1000:06.3f}".removesuffix(".000")


def read_parquet(path: Path, chunk_rows: int, limited: bool) -> Iterator[Table]:
    """Read a Parquet file in parts, or in one part if it is `limited` to the rows that a study may have."""
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            if limited:
                limits.check_size(path.name, rows=file.metadata.num_rows)
            limits.check_size(path.name, columns=file.metadata.num_columns)
            parts = [file.read()] if limited else file.iter_batches(chunk_rows)
            first_line = 1
            for part in parts:
                # Without the option, long identifiers in a column with missing values would be rounded to floats.
                frame = part.to_pandas(integer_object_nulls=True)
                yield frame_table(frame, path.name, "Parquet", first_line)
                first_line += len(part)
    except (pyarrow.ArrowInvalid, pyarrow.ArrowNotImplementedError, OSError) as error:
        raise damaged(path, "a Parquet file", error) from None

"""SPSS, Stata and Parquet."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from analysis.errors import InputError
from analysis.readers import limits
from analysis.readers.cells import cell_text, frame_table
from analysis.readers.table import Table, tidy


def damaged(path: Path, form: str, error: Exception) -> InputError:
    return InputError(f"{path.name} cannot be read as {form} ({error}). Export or save it again.")


def read_labelled(path: Path, encoding: str | None) -> Table:
    """An SPSS or Stata file. Codes that it declares as missing become blanks."""
    import pyreadstat

    program, read = ("Stata", pyreadstat.read_dta) if path.suffix.lower() == ".dta" else ("SPSS", pyreadstat.read_sav)
    try:
        _, about = read(path, metadataonly=True, encoding=encoding)
        limits.check_size(path.name, about.number_rows or 0, about.number_columns or 0)
        frame, about = read(path, encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise damaged(path, f"{'a' if program == 'Stata' else 'an'} {program} file", error) from None
    table = frame_table(frame, path.name, program)
    columns = []
    for column, name in zip(table.columns, about.column_names, strict=True):
        labels = {cell_text(k): tidy(v) for k, v in about.variable_value_labels.get(name, {}).items()}
        question = tidy(about.column_names_to_labels.get(name) or "")
        columns.append(replace(column, labels=labels, question=question))
    return replace(table, columns=tuple(columns))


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

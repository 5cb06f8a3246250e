"""The largest input that is accepted. docs/input.md states these."""

from analysis.errors import InputError

ROWS = 5_000_000
COLUMNS = 5_000
CONDITIONS = 200
UNPACKED_BYTES = 2_000_000_000


def check_size(source: str, rows: int = 0, columns: int = 0) -> None:
    """Refuse a table that is too large. `source` names it in the message."""
    if rows > ROWS:
        raise InputError(f"{source} is past the limit of {ROWS:,} rows. Analyse a part or a sample of it.")
    if columns > COLUMNS:
        raise InputError(
            f"{source} is past the limit of {COLUMNS:,} columns. Export only the questions that you analyse."
        )

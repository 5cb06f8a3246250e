"""Where the simulated example lies. A wheel carries it, and a checkout keeps it with the data."""

from pathlib import Path

_BUILT = Path(__file__).parent / "data" / "example"
EXAMPLE = _BUILT if _BUILT.is_dir() else Path(__file__).parents[1] / "data" / "raw" / "example"

"""The types that public functions in several packages share."""

import os
from collections.abc import Callable

File = str | os.PathLike[str]
Progress = Callable[[str, int, int], None]  # it is told the step that begins, the steps done, and their total

"""The columns of data.csv, with what the codebook says of each."""

import re
from dataclasses import dataclass, field

import numpy as np

from analysis.readers.table import fold
from analysis.study.model import Variable


@dataclass(frozen=True, eq=False)
class SharedColumn:
    name: str
    role: str
    description: str
    values: str  # those that it may hold, in words
    cells: np.ndarray  # numbers with NaN, or texts with "", for a gap

    @property
    def is_text(self) -> bool:
        return self.cells.dtype == object


@dataclass
class Headers:
    """Gives out headers that a study file can tell apart."""

    taken: set[str] = field(default_factory=set)

    def claim(self, wanted: str, otherwise: str = "") -> str:
        """`otherwise` is a word to add if the wanted header is taken."""
        wanted = re.sub(r"\{(condition|position|stimulus|option)\}", r"(\1)", wanted)  # these would be placeholders
        name = wanted
        if otherwise and fold(name) in self.taken:
            wanted = name = f"{wanted} ({otherwise})"
        number = 1
        while fold(name) in self.taken:
            number += 1
            name = f"{wanted} {number}"
        self.taken.add(fold(name))
        return name


def texts(codes: np.ndarray, levels: tuple[str, ...]) -> np.ndarray:
    """The level that each code stands for. NaN and -1 give an empty text."""
    return np.array([*levels, ""], object)[np.nan_to_num(codes, nan=-1).astype(int)]


def possible_values(variable: Variable) -> str:
    if variable.levels:
        return "; ".join(variable.levels)
    if variable.kind == "binary":
        return "0 or 1"
    if variable.scale:
        return str(variable.scale)
    noun = {"count": "a count", "duration": "a duration"}.get(variable.kind, "a number")
    return f"{noun}, in {variable.unit}" if variable.unit else noun

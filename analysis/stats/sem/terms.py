"""What the names in a model stand for: a study's variables, their dummies, latent variables, and products."""

from dataclasses import dataclass

from analysis.study.model import Variable


@dataclass(frozen=True)
class Side:
    """A numeric variable of the study, or the dummy for one level of a categorical one."""

    variable: Variable
    level: int | None = None

    @property
    def name(self) -> str:
        """The variable's name, which all its dummies share."""
        return self.variable.name


@dataclass(frozen=True)
class Latent:
    """A latent variable as a side of a product."""

    name: str


@dataclass(frozen=True, eq=False)
class Observed:
    """An observed variable of a model. A product has two sides, and any other has one."""

    name: str
    sides: tuple[Side, ...]

    @property
    def is_product(self) -> bool:
        return len(self.sides) == 2

    @property
    def plain(self) -> Variable | None:
        """The study's variable, unless this is a dummy or a product."""
        side = self.sides[0]
        return None if self.is_product or side.level is not None else side.variable

    def times(self, other: "Observed") -> "Observed":
        return Observed(f"{self.name}:{other.name}", self.sides + other.sides)

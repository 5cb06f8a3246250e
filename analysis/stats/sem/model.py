"""A model as two matrices, and the covariances that they imply.

This is the reticular action model (McArdle & McDonald, 1984). All variables, latent ones too, obey
v = Av + e, where A holds the paths and loadings and the residuals e have the covariance S. With the
total effects E = (I - A)^-1, the variables' covariance is E S E'.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.stats.sem.constraints import Constraints, find_constraints
from analysis.stats.sem.parameters import Parameter, Roles, sources, targets, unique
from analysis.stats.sem.syntax import Syntax


@dataclass(frozen=True, eq=False)
class Places:
    """Where some parameters lie in A or S."""

    target: np.ndarray  # the row
    source: np.ndarray  # the column
    symmetric: np.ndarray  # whether it lies in S

    @property
    def variance(self) -> np.ndarray:
        return self.symmetric & (self.target == self.source)


@dataclass(frozen=True, eq=False)
class Implied:
    """The matrices of a model at some values of its parameters. Each has a row and a column for every variable."""

    residuals: np.ndarray  # S
    effects: np.ndarray  # E
    covariance: np.ndarray  # E S E'


@dataclass(frozen=True, eq=False)
class Directions:
    """The observed variables' covariance has the derivative uv' + vu'. There is a column for each parameter."""

    u: np.ndarray
    v: np.ndarray


@dataclass(frozen=True, eq=False)
class Model:
    """Variables are numbered in this order: the modelled observed ones, the predictors, the latent ones."""

    roles: Roles
    parameters: tuple[Parameter, ...]
    constraints: Constraints
    syntax: Syntax
    ordered: tuple[str, ...]  # the modelled variables that are treated as ordered

    @property
    def observed(self) -> tuple[str, ...]:
        return self.roles.modelled + self.roles.predictors

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.observed + self.roles.latent)}

    @cached_property
    def structural(self) -> tuple[str, ...]:
        """The variables at either end of a path."""
        return unique([*targets(self.parameters, "~"), *sources(self.parameters, "~")])

    def predictors_of(self, outcome: str) -> tuple[str, ...]:
        return sources((parameter for parameter in self.parameters if parameter.lhs == outcome), "~")

    def measured_by(self, name: str) -> list[str]:
        """The observed variables that tell of a variable: itself, or its indicators at any depth."""
        reached = [name]
        for factor in reached:  # the list grows as the loop runs
            indicators = targets((parameter for parameter in self.parameters if parameter.lhs == factor), "=~")
            reached += [indicator for indicator in indicators if indicator not in reached]
        return [variable for variable in reached if variable not in self.roles.latent]

    def places_of(self, parameters: Sequence[Parameter]) -> Places:
        return Places(
            target=np.array([self.index[parameter.target] for parameter in parameters], int),
            source=np.array([self.index[parameter.source] for parameter in parameters], int),
            symmetric=np.array([parameter.op == "~~" for parameter in parameters], bool),
        )

    @cached_property
    def places(self) -> Places:
        return self.places_of(self.parameters)

    def implied(self, values: np.ndarray, predictor_covariance: np.ndarray) -> Implied:
        """Raises LinAlgError where a feedback loop makes I - A singular."""
        size = len(self.index)
        target = self.places.target
        source = self.places.source
        symmetric = self.places.symmetric

        arrows = np.zeros((size, size))
        arrows[target[~symmetric], source[~symmetric]] = values[~symmetric]
        residuals = np.zeros((size, size))
        residuals[target[symmetric], source[symmetric]] = values[symmetric]
        residuals[source[symmetric], target[symmetric]] = values[symmetric]
        predictors = slice(len(self.roles.modelled), len(self.observed))
        residuals[predictors, predictors] = predictor_covariance

        effects = np.linalg.inv(np.eye(size) - arrows)
        return Implied(residuals, effects, effects @ residuals @ effects.T)

    def directions(self, implied: Implied, places: Places) -> Directions:
        """How the observed covariance changes with the parameters in these places.

        For the entry (t, s), u is column t of E. For an arrow, v is column s of the covariance. For a
        covariance it is column s of E, and for a variance half of that.
        """
        effects = implied.effects[: len(self.observed)]
        covariance = implied.covariance[: len(self.observed)]
        v = np.where(places.symmetric, effects[:, places.source], covariance[:, places.source])
        v[:, places.variance] /= 2
        return Directions(u=effects[:, places.target], v=v)


def build_model(roles: Roles, parameters: Sequence[Parameter], syntax: Syntax, ordered: Sequence[str] = ()) -> Model:
    """A model with exactly these parameters, and with the := effects and constraints of `syntax`."""
    return Model(roles, tuple(parameters), find_constraints(parameters, syntax), syntax, tuple(ordered))

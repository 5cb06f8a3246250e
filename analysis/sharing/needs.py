"""The variables that a study's declared analyses name."""

from contextlib import suppress
from dataclasses import dataclass

from analysis.errors import Unsupported
from analysis.stats.model.adjustment import find_adjustment
from analysis.stats.sem.categories import find_categoricals
from analysis.stats.sem.logarithms import log_argument
from analysis.stats.sem.variables import bind
from analysis.study.model import Study


@dataclass(frozen=True)
class Needs:
    covariates: frozenset[str]
    moderators: frozenset[str]
    in_paths: frozenset[str]

    @property
    def names(self) -> frozenset[str]:
        return self.covariates | self.moderators | self.in_paths

    def role(self, name: str) -> str:
        """What a variable is needed as, in words."""
        roles = {"a covariate": self.covariates, "a moderator": self.moderators, "a path variable": self.in_paths}
        return " and ".join(role for role, names in roles.items() if name in names)


def _moderators(study: Study) -> set[str]:
    names = set(study.settings.contrasts.moderators)
    for hypothesis in study.settings.hypotheses.values():
        if hypothesis.effect:
            names.update(part.strip() for part in hypothesis.effect.split(":"))
    return names - {factor.name for factor in study.factors}


def _path_variables(study: Study) -> set[str]:
    """The default model has only measures, which are always shared."""
    paths = study.settings.paths
    if paths.model:
        with suppress(Unsupported):
            specification = bind(study, paths.model, paths.ordered, find_categoricals(study))
            sides = [side for observed in specification.observed.values() for side in observed.sides]
            return {*specification.categoricals, *(log_argument(side.name) for side in sides)}
    return {name for name in study.variables if name in (paths.model or "")}


def find_needs(study: Study) -> Needs:
    return Needs(
        covariates=frozenset(covariate.name for covariate in find_adjustment(study).covariates),
        moderators=frozenset(_moderators(study)),
        in_paths=frozenset(_path_variables(study)),
    )

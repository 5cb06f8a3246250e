"""log(x) in a model. It keeps a few extreme counts or durations from outweighing all the others."""

import re
from dataclasses import dataclass

from analysis.errors import quote
from analysis.stats.model.transform import transform_of
from analysis.stats.sem.tokens import Token
from analysis.study.model import Variable


@dataclass(frozen=True, eq=False)
class Logarithm:
    variable: Variable
    note: str  # how it was made


def log_argument(name: str) -> str:
    """The x of "log(x)". Any other name is returned as it is."""
    call = re.fullmatch(r"log\((.+)\)", name)
    return call[1] if call else name


def take_logarithm(token: Token, variable: Variable) -> Logarithm:
    """With the offset that the other analyses add, so that zeros have a logarithm."""
    name = quote(variable.name)
    if variable.kind not in ("count", "duration"):
        raise token.error(
            f"log() takes a count or a duration, and {name} is neither. Give it that kind, or remove log()."
        )
    transform = transform_of(variable)
    items = variable.items or (variable,)  # so that it cannot predict the variable itself
    logged = Variable(token.text, transform.rescale(variable.values), variable.per_person, items=items, kind="number")
    return Logarithm(logged, f"{quote(token.text)} is the natural logarithm of {name} + {transform.offset:.6g}.")

"""What may be shown of each feature.

The rule is k-anonymity (Sweeney, 2002) with k = 5: at least five people hold each value of a feature, and each
combination of the features of people. A feature that a declared analysis needs is the exception. It keeps what the
results depend on, and the other features give way to it. If others could know its values, as with age, the user
must choose between the results and the rule.
"""

import re
import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.errors import InputError, count, listing, nearest, quote
from analysis.readers.cells import to_column
from analysis.readers.table import fold
from analysis.sharing.coarsening import Version, is_rare, owners, rare_categories, relabelled, safe_versions
from analysis.sharing.needs import Needs
from analysis.stats.estimators.groups import FEWEST_PEOPLE, equal_rows
from analysis.study.building.stimuli import header_words
from analysis.study.model import Study, Variable
from analysis.study.model.design import are_strays
from analysis.study.model.people import people_who_vary
from analysis.study.privacy import has_identifying_name, identifies_people

_KNOWN_TO_OTHERS = re.compile(r"\b(age|born|birth\w*|years?|income|salary|height|weight|alter|edad|idade|âge)\b|年龄")
_SMALLEST_TIMESTAMP = 1e8
_MOST_SCALE_POINTS = 11


@dataclass(frozen=True, eq=False)
class Disclosure:
    features: Mapping[str, Variable]  # as they are shared
    changes: Mapping[str, str]  # for each feature that is left out, changed, or kept although it has rare values
    risks: tuple[str, ...]  # what could still single someone out


def _is_identifier(feature: Variable) -> bool:
    values = feature.values[~np.isnan(feature.values)]
    if feature.levels:
        return has_identifying_name(feature.name) and 2 * len(feature.levels) > len(values)
    is_time = len(values) > 0 and values.min() >= _SMALLEST_TIMESTAMP
    is_whole = not (values % 1).any()  # the digits of a fraction would pass for a phone number
    return is_time or (is_whole and identifies_people(to_column(feature.name, values)))


def _describes_people(study: Study, feature: Variable) -> bool:
    """Also where a few people have two values, as after a slip in a long table."""
    if feature.per_person:
        return True
    return are_strays(len(people_who_vary(feature.values, study.person)), len(study.participants))


def _of_people(study: Study, feature: Variable) -> np.ndarray:
    """Each person's value, or one of them."""
    known = ~np.isnan(feature.values)
    values = np.full(len(study.participants), np.nan)
    values[owners(study, feature)[known]] = feature.values[known]
    return values


def singled_out(study: Study, features: Iterable[Variable]) -> int:
    """How many people have a combination of values that under five people fit. A gap narrows nothing down."""
    columns = [_of_people(study, feature) for feature in features]
    if not columns:
        return 0
    codes = np.column_stack([pd.factorize(column)[0] for column in columns])
    known = codes >= 0
    people = 0
    patterns = equal_rows(known)
    for index, pattern in enumerate(known[patterns.first]):
        if not pattern.any():
            continue
        alike = equal_rows(codes[:, pattern])
        has_pattern = patterns.group == index
        people += int(np.count_nonzero(alike.size[alike.group[has_pattern]] < FEWEST_PEOPLE))
    return people


def _needed_categories(feature: Variable, person: np.ndarray, needs: Needs) -> Version:
    """Moderators and paths ignore rare categories. A covariate has a dummy for each, whatever it is called."""
    rare = rare_categories(feature, person)
    labels = list(feature.levels)
    secrets.SystemRandom().shuffle(rare)
    free_names = (f"hidden {number}" for number in range(1, 2 * len(labels) + 2))
    free_names = (name for name in free_names if name not in feature.levels)
    for code in rare:
        labels[code] = next(free_names) if feature.name in needs.covariates else ""
    done = "numbers stand for" if feature.name in needs.covariates else "blanks stand for"
    change = (
        f"Kept as {needs.role(feature.name)}, but {done} its {count(len(rare), 'rare category', 'rare categories')}."
    )
    return Version(relabelled(feature, labels), change)


def _needed_numbers(feature: Variable, needs: Needs) -> Version:
    """Centring changes no estimate or test. But a moderator's effects are reported at its values."""
    kept = f"Kept as {needs.role(feature.name)}"
    is_scale = len(np.unique(feature.values[~np.isnan(feature.values)])) <= _MOST_SCALE_POINTS
    if _KNOWN_TO_OTHERS.search(header_words(feature.name)) or _is_identifier(feature):
        raise InputError(  # centring would not hide it, since the paper gives its mean
            f"{quote(feature.name)} could single people out, but the results need it as {needs.role(feature.name)}. "
            "Name it with `coarsen`, which changes those results a little, or with `keep`, which publishes its "
            "exact values."
        )
    if is_scale or feature.name in needs.moderators:
        return Version(feature, f"{kept}, with its exact values.")
    centred = replace(feature, values=feature.values - np.nanmean(feature.values))
    return Version(centred, f"{kept}, but centred on its mean.")


def _as_needed(feature: Variable, person: np.ndarray, needs: Needs) -> Version:
    if not is_rare(feature.values, person).any():
        return Version(feature, "")
    return _needed_categories(feature, person, needs) if feature.levels else _needed_numbers(feature, needs)


def _fit_together(
    study: Study, fixed: Sequence[Variable], versions: Mapping[str, Sequence[Version]], required: Collection[str]
) -> dict[str, Version]:
    """Admit as many features as possible in their coarsest version, and then refine each as far as it goes."""
    chosen: dict[str, Version] = {}

    def fits(name: str, version: Version) -> bool:
        together = [other.feature for other in (chosen | {name: version}).values()]
        return singled_out(study, [*fixed, *together]) == 0

    for name in sorted(versions, key=lambda name: name not in required):
        if name in required or fits(name, versions[name][-1]):
            chosen[name] = versions[name][-1]
    for name in chosen:
        chosen[name] = next((version for version in versions[name] if fits(name, version)), chosen[name])
    return chosen


def _check_names(study: Study, keep: Collection[str], coarsen: Collection[str]) -> None:
    for name in (*keep, *coarsen):
        if name not in study.features:
            raise InputError(f"The study has no feature {quote(name)}. {nearest(name, study.features)}")
        if name in keep and name in coarsen:
            raise InputError(f"{quote(name)} cannot be both kept and coarsened. Choose one.")


def _risks_of_features(study: Study, shared: Mapping[str, Version], fixed: Collection[str]) -> list[str]:
    of_people = {name: one.feature for name, one in shared.items() if _describes_people(study, one.feature)}
    risks = []
    people = singled_out(study, of_people.values())
    if people:
        who = count(people, "person", "people")
        risks.append(f"Whoever knows someone's {listing(of_people)} could narrow {who} down to fewer than five.")
    for name in fixed:
        feature = shared[name].feature
        if name not in of_people and is_rare(feature.values, owners(study, feature)).any():
            risks.append(f"{quote(name)} has values that under five people hold.")
    if risks:
        risks.append(
            "A feature that an analysis needs stays exact, and a centred one can be restored from its mean. If others "
            "could know it, name it with `coarsen`. The results that need it then change."
        )
    return risks


def _risks_of_the_design(study: Study) -> list[str]:
    """Factors and measures are always shared as they are, also where they describe people."""
    risks = []
    for factor in study.factors:
        level = np.array(factor.level_of_condition, float)[study.condition]
        if not factor.within and is_rare(level, study.person).any():
            risks.append(f"The factor {quote(factor.name)} has a level with under five people.")
    for name, measure in study.measures.items():
        is_known = _KNOWN_TO_OTHERS.search(header_words(name)) or has_identifying_name(name)
        if is_known and measure.kind != "rating" and is_rare(measure.values, owners(study, measure)).any():
            risks.append(f"{quote(name)} is a measure, so it stays exact. If it describes people, make it a feature.")
    return risks


def decide(study: Study, needs: Needs, keep: Collection[str], coarsen: Collection[str]) -> Disclosure:
    """`keep` names features to share as they are, and `coarsen` needed ones that get no exception."""
    _check_names(study, keep, coarsen)
    fixed: dict[str, Version] = {}
    versions: dict[str, list[Version]] = {}
    left_out: dict[str, str] = {}
    design = {fold(name) for name in study.factor_labels}
    for name, feature in study.features.items():
        person = owners(study, feature)
        if name in keep:
            fixed[name] = Version(feature, "Kept as it is, on request.")
        elif name in needs.names and name not in coarsen:
            fixed[name] = _as_needed(feature, person, needs)
        elif fold(name) in design:
            left_out[name] = "Left out: a factor has its name."
        elif _is_identifier(feature):
            left_out[name] = "Left out: it looks like an identifier or a time."
        else:
            versions[name] = safe_versions(feature, person)
            if not versions[name]:
                del versions[name]
                left_out[name] = "Left out: it has values that under five people hold, and cannot be coarsened."
        if name in left_out and name in needs.names:
            raise InputError(
                f"{quote(name)} cannot be coarsened so that five people hold each value. Remove it from the study "
                f"file, where it is {needs.role(name)}."
            )

    of_people = {name: own for name, own in versions.items() if _describes_people(study, study.features[name])}
    beside = [one.feature for one in fixed.values() if _describes_people(study, one.feature)]
    chosen = fixed | _fit_together(study, beside, of_people, needs.names)
    chosen |= {name: own[0] for name, own in versions.items() if name not in of_people}
    for name in of_people.keys() - chosen.keys():
        left_out[name] = "Left out: together with the other features, it would single people out."

    changes = left_out | {name: version.change for name, version in chosen.items()}
    return Disclosure(
        features={name: chosen[name].feature for name in study.features if name in chosen},
        changes={name: changes[name] for name in study.features if changes[name]},
        risks=(*_risks_of_features(study, chosen, fixed), *_risks_of_the_design(study)),
    )

"""What predicts each target."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from analysis.errors import count
from analysis.figures.measures import goal_rows_first
from analysis.report.citations import cite
from analysis.report.document import Block, Figure, Heading, Section, italic
from analysis.report.glossary import Glossary, glossary
from analysis.report.sections.path_sentences import more_of
from analysis.report.wording import (
    Cell,
    P,
    bounded,
    column,
    name,
    number,
    p_value,
    percent,
    prose,
    series,
    show_table,
)
from analysis.stats.analyses.impact import Impact, impact_targets
from analysis.stats.analyses.quadratic import Turning
from analysis.stats.estimators.trees import FOLDS
from analysis.stats.model.transform import transform_of
from analysis.study.model import Study

R2 = italic("R") + "²"


def _leaning(row: Any, turning: Turning, words: Glossary) -> str:
    factor, is_dummy, level = row.feature.partition(" = ")
    if is_dummy and row.trend and row.feature not in words.measures:
        return f"{name(factor)} {'being' if row.trend == 'rising' else 'not being'} {name(level)}"
    if row.trend and frozenset([row.feature, row.target]) not in turning:
        return more_of(row.feature, words, row.trend == "rising")
    return f"{words.name(row.feature)} (in no one direction)"


def leanings(rows: pd.DataFrame, turning: Turning, most: int, words: Glossary) -> str:
    """Features with the side to which high values move the prediction, where there is one."""
    return series((_leaning(row, turning, words) for row in rows.itertuples()), most)


def predicted_by(rows: pd.DataFrame, turning: Turning, most: int, words: Glossary) -> str:
    """A clause on one target's features, as in "higher trust was predicted by lower novelty"."""
    target = rows["target"].iloc[0]
    verb = "were" if words.measures[target].kind in ("count", "duration") else "was"
    return f"{more_of(target, words)} {verb} predicted by {leanings(rows, turning, most, words)}"


def impact_key(study: Study, target: str) -> int:
    """The number in the names of a target's figures and table."""
    return impact_targets(study).index(target) + 1


def _target(result: Impact, key: int, turning: Turning, words: Glossary) -> Iterator[Block]:
    from analysis.figures.impact import MOST_DEPENDENCIES  # matplotlib is slow to load

    table = result.table
    measure = words.measures[result.target]
    target = words.name(result.target)
    r2 = result.prediction.set_index("model")["r2"]
    passed = table[table["above_noise"]]
    found = f"No feature passed the noise test for {target}."
    if len(passed):
        opening = "Beyond noise, and strongest first," if len(passed) > 1 else "Beyond noise,"
        found = f"{opening} {predicted_by(passed, turning, 8, words)}."
    scale = " for its logarithm" if transform_of(measure).is_log else ""
    sentences = [
        f"On people that they had not seen, the trees reached {R2} = {bounded(r2['xgboost'])}{scale}, and a linear "
        f"model {bounded(r2['linear'])}."
    ]
    if r2["xgboost"] <= 0:
        sentences.append("The trees did no better than the mean, so their explanations carry little weight.")
    sentences.append(cite(found, f"figure:impact-{key}", f"table:impact-{key}"))
    if 0 < len(passed) < len(table):
        sentences.append(f"For {count(len(table) - len(passed), 'other feature')}, there was no evidence beyond noise.")
    yield Heading(words.label(result.target))
    yield prose(*sentences, *result.notes)

    row = "a rating" if measure.kind == "rating" else "an answer"
    yield Figure(
        f"impact-{key}",
        f"SHAP values for {target}. Left: each dot is {row}, placed by how far the feature moved its prediction. "
        "Right: the mean size of those moves. Grey features did not pass the noise test.",
        found,
        partial(result.plot, words.labels),
    )
    if len(passed):
        which = "each feature" if len(passed) <= MOST_DEPENDENCIES else f"the {MOST_DEPENDENCIES} strongest features"
        caption = f"How the prediction of {target} depends on {which} that passed the noise test."
        yield Figure(f"dependence-{key}", caption, found, partial(result.plot_dependence, words.labels))
    values = {
        "Mean absolute SHAP": column("mean_abs_shap", lambda size: number(round(size, 3), 3)),
        f"Error {P}": column("p", p_value),
        f"Trend {P}": column("p_trend", p_value),
        "Above noise": lambda row: "yes" if row.above_noise else "no",
    }
    note = f"The trend is tested only where the error falls. Its {P} is shown before Holm's correction."
    if measure.kind == "binary":
        note += " SHAP values are shares here, and percentage points in the figures."
    keys: dict[str, str | Cell] = {"Feature": column("feature", words.label)}
    yield show_table(
        "impact", table, f"The features for {target}, strongest first.", keys, values, note, suffix=f"-{key}"
    )


def _prediction_table(prediction: pd.DataFrame, words: Glossary) -> Block:
    values = {R2: column("r2", bounded)}
    notes = []
    if prediction["accuracy"].notna().any():
        values = {"Accuracy": column("accuracy", percent), **values}
        notes.append("Accuracy is the share of answers hit after rounding. “majority” always gives the commonest one.")
    if any(transform_of(words.measures[target]).is_log for target in prediction["target"].unique()):
        notes.append("A count or duration is predicted on the log scale.")
    caption = "How well each target was predicted for people that the model had not seen."
    keys: dict[str, str | Cell] = {"Target": column("target", words.label), "Model": "model"}
    return show_table("prediction", prediction, caption, keys, values, " ".join(notes))


def impact_section(results: Sequence[Impact], study: Study, left_out: Sequence[str], turning: Turning) -> Section:
    words = glossary(study)
    prediction = pd.concat([result.prediction for result in results], ignore_index=True)
    in_order = sorted(results, key=lambda result: result.target != study.goal)
    equal = "the condition and the stimulus" if study.stimulus else "the condition"
    blocks = [
        prose(
            "Boosted trees predicted each target from the other measures and from any preferences, features and "
            "conditions.",
            f"The goal, {words.name(study.goal)}, was never a predictor." if study.goal else "",
            f"A feature passes the noise test if it lowers the error on unseen people (one-sided {P} < .05), and if "
            f"the target also has a slope or a curve over it, with {equal} held equal and Holm's correction for the "
            "number of features. What predicts a measure need not cause it.",
        ),
        _prediction_table(goal_rows_first(prediction, study.goal), words),
        *(block for result in in_order for block in _target(result, impact_key(study, result.target), turning, words)),
        *map(prose, left_out),
    ]
    data = {"impact": pd.concat([result.table for result in results], ignore_index=True), "prediction": prediction}
    method = (
        "Impact factors are SHAP values (Lundberg et al., 2020) of gradient-boosted trees of depth 2 "
        f"(Chen & Guestrin, 2016), from {FOLDS} folds by person, so that every rating was explained by a model that "
        "had not seen its author. A feature counted as more than noise if it lowered the held-out squared error, "
        "summed per person, in a one-sided test at 5%, and if its own slope or curvature survived Holm's correction."
    )
    reasons = [*left_out, *(reason for result in results for reason in result.left_out)]
    reasons = [f"impact: {reason}" for reason in reasons]
    return Section("impact", "Impact factors", blocks, data, method, reasons, ["xgboost", "xgboost-cpu", "shap"])

"""The ways to get a Study: from a study file, from responses alone, or from a data frame."""

import os
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.example import EXAMPLE
from analysis.readers import limits
from analysis.readers.cells import frame_table
from analysis.readers.files import finish, join_batches, read_table
from analysis.readers.source import source_of
from analysis.study import model, spec
from analysis.study.building.pipeline import build
from analysis.study.guessing.draft import guessed_settings
from analysis.study.guessing.guess import guess
from analysis.study.guessing.uses import declared_uses, unused
from analysis.study.spec.reading import check_settings, read_settings


class Study(model.Study):
    """A user study, scored and ready to analyse.

    This is the model with its constructors. They stand here because they need the code that builds a study, which in
    turn needs the model.
    """

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, **keys: Any) -> Self:
        """A study from a table in memory.

        Takes the study file's keys, with those of [responses] at the top level. `measures` and
        `features` may be plain lists of columns:

        >>> Study.from_frame(df, participant="id", condition="model", scale=(1, 5), measures=["trust"])
        """
        settings = check_settings(_as_study_file(keys), "Study.from_frame")
        limits.check_size("The data frame", *frame.shape)
        table = finish(frame_table(frame, "The data frame", ""))
        if not len(table):
            raise InputError("The data frame has no rows.")
        table = replace(table, decimal=settings.responses.decimal, dates=settings.responses.dates)
        return cls._from_model(build("study", settings, table, [], Path()))

    @classmethod
    def _from_model(cls, built: model.Study, **audit: Any) -> Self:
        """`audit` has further fields of the study's audit."""
        parts = {field.name: getattr(built, field.name) for field in fields(built)}
        parts["audit"] = replace(built.audit, **audit)
        return cls(**parts)


def example_study() -> Study:
    """The simulated study that ships with the package."""
    return load_study(EXAMPLE / "study.toml")


def load_study(path: str | os.PathLike[str]) -> Study:
    """Load a study from its study file, or from a file of responses that settles every choice by itself."""
    path = Path(path)
    if path.suffix.lower() == ".toml":
        return study_from_settings(read_settings(path), path)
    table = read_table(path)
    guessed = guess(table)
    built = build(path.stem, guessed_settings(guessed, path), table, [source_of(table, path)], path.parent)
    return Study._from_model(
        built, guesses=(*guessed.statements, *unused(guessed.columns)), columns=tuple(guessed.columns)
    )


def study_from_settings(settings: spec.Settings, path: Path) -> Study:
    """Load the study that the settings describe. `path` is that of their study file."""
    responses = settings.responses
    if not responses.file:
        raise InputError(f'{path.name}: [responses] names no file. Add one, as in file = "responses.csv".')
    wanted = [*filter(None, [responses.participant]), *responses.condition]
    wanted += [item for measure in settings.measures.values() for item in measure.items]
    files = [path.parent / file for file in responses.file]
    tables = [read_table(file, wanted, **responses.options) for file in files]
    sources = [source_of(table, file) for table, file in zip(tables, files, strict=True)]
    if len({source.sha256 for source in sources}) < len(sources):
        raise InputError(f"{path.name}: two files of responses are the same. List each batch once.")
    name = path.resolve().parent.name if path.stem == "study" else path.stem
    table = join_batches(tables)
    built = build(name or "study", settings, table, sources, path.parent)
    return Study._from_model(built, study_file=path, columns=declared_uses(table, settings))


def _as_study_file(keys: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `from_frame` in the form that a study file gives them."""
    responses = {key: value for key, value in keys.items() if key in spec.Responses.model_fields}
    rest = {key: value for key, value in keys.items() if key not in responses}
    measures = rest.get("measures", {})
    if not isinstance(measures, Mapping):
        rest["measures"] = {name: name for name in np.atleast_1d(measures).tolist()}
    features = rest.get("features", ())
    if not isinstance(features, Mapping) and len(features) and all(isinstance(name, str) for name in features):
        rest["features"] = {"columns": np.atleast_1d(features).tolist()}
    return {"responses": responses, **rest}

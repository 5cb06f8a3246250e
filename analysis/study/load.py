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


# The constructors stand apart from the model, because they need the code that builds a study, which needs the model.
class Study(model.Study):
    """A user study, scored and ready to analyse.

    `load_study` and `Study.from_frame` make one, and every analysis takes one. It cannot be changed. A rating is one
    person's answers about one condition, and the ratings are sorted by person and condition.

    Attributes
    ----------
    name : str
        The study file's name, or its folder's if the file is study.toml.
    participants : tuple of str
        The identifiers of the people who are analysed.
    conditions : tuple of str
        The conditions, in the order of the tables and figures.
    measures : dict of str to Variable
        The scored measures.
    goal : str
        The measure that matters most. It is empty if the study has none.
    preferences : dict of str to Preference
        By measure, its importance and the level that people prefer.
    features : dict of str to Variable
        What else is known of the people or their ratings.
    choices : dict of str to Choice
        The answers to each choice.
    free_text : FreeText or None
        The free-text answers and their codes.
    position : Variable or None
        Each rating's place in the order that its person saw.
    stimulus : Variable or None
        What each rating was of.
    person : numpy.ndarray
        For each rating, an index into `participants`.
    condition : numpy.ndarray
        For each rating, an index into `conditions`.
    factor_labels : dict of str to tuple of str
        Each named factor's level in each condition.
    factor_levels : dict of str to tuple of str
        Each named factor's levels, in their order.
    settings : Settings
        The study file's keys.
    audit : Audit
        What was read, what was left out and why.

    Examples
    --------
    >>> import analysis
    >>> study = analysis.example_study()
    >>> study.design
    'within subjects, incomplete (each person rated 4 of the 6 conditions)'
    >>> study.conditions
    ('NCF', 'SSE-PT', 'BERT4Rec', 'GLocal-K', 'SVD', 'UU-CF')
    >>> study.table[["condition", "position", "satisfaction"]].head(2)
      condition  position  satisfaction
    0       NCF       1.0           4.0
    1    SSE-PT       2.0           4.0
    >>> print(study.measure("satisfaction").scale)
    1 to 5
    """

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, **keys: Any) -> Self:
        """Make a study from a table in memory.

        Parameters
        ----------
        frame : pandas.DataFrame
            The responses, in any layout that a file of responses may have.
        **keys : Any
            The study file's keys, with those of `[responses]` at the top level, such as `participant`, `condition`
            and `scale`. Each of the file's other tables is a dictionary. `measures` and `features` may also be plain
            lists of columns. Nothing is guessed.

        Returns
        -------
        Study
            The scored responses.

        Raises
        ------
        InputError
            If a key is unknown, a column is absent, or an answer does not fit its measure.

        Examples
        --------
        >>> import analysis
        >>> import pandas as pd
        >>> answers = pd.DataFrame(
        ...     {
        ...         "id": ["p1", "p1", "p2", "p2"],
        ...         "model": ["A", "B", "A", "B"],
        ...         "Q1": [4, 2, 5, 3],
        ...         "Q2": [1, 4, 1, 2],
        ...     }
        ... )
        >>> study = analysis.Study.from_frame(
        ...     answers,
        ...     participant="id",
        ...     condition="model",
        ...     scale=(1, 5),
        ...     measures={"trust": {"items": ["Q1", "Q2"], "reverse": ["Q2"]}},
        ... )
        >>> study.table
          participant condition  trust
        0          p1         A    4.5
        1          p1         B    2.0
        2          p2         A    5.0
        3          p2         B    3.5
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
    """Load the simulated study that ships with the package.

    Each of 445 simulated people rated four of six film recommenders on seven qualities. Nobody gave these answers,
    and they are no evidence about any recommender.

    Returns
    -------
    Study
        The scored responses.

    Examples
    --------
    >>> import analysis
    >>> study = analysis.example_study()
    >>> list(study.measures)
    ['novelty', 'diversity', 'serendipity', 'trustworthiness', 'transparency', 'accuracy', 'satisfaction']
    """
    return load_study(EXAMPLE / "study.toml")


def load_study(path: str | os.PathLike[str]) -> Study:
    r"""Load a study from its study file, or from a file of responses.

    Parameters
    ----------
    path : str or pathlib.Path
        A study file, whose name ends in .toml, or a survey tool's export. An export serves alone only if it leaves no
        question open, and `audit.guesses` then says how it was read.

    Returns
    -------
    Study
        The scored responses. Its `audit` says what was read and what was left out.

    Raises
    ------
    InputError
        If a file cannot be read, or does not fit what the study file says. The message names the place and the
        remedy.

    Examples
    --------
    >>> import analysis
    >>> from pathlib import Path
    >>> lines = ["id,model,Q1", "p1,A,4", "p1,B,2", "p2,A,5", "p2,B,3"]
    >>> _ = Path("responses.csv").write_text("\n".join(lines))
    >>> _ = Path("pilot.toml").write_text('''
    ... [responses]
    ... file = "responses.csv"
    ... participant = "id"
    ... condition = "model"
    ... scale = [1, 5]
    ...
    ... [measures]
    ... trust = "Q1"
    ... ''')
    >>> analysis.load_study("pilot.toml")
    <Study "pilot": 2 people, 4 ratings, 1 measure; within subjects, complete>
    """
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

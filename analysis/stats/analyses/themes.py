"""What people wrote, counted by the codes that it was given (the paper's Table 6 and section 6.5)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import pandas as pd

from analysis.errors import Unsupported, count, listing
from analysis.stats.analyses.quotes import ANSWER, choose_quotes
from analysis.stats.estimators.proportions import clopper_pearson, cohens_kappa, jaccard
from analysis.stats.result import Result
from analysis.study.building.joins.freetext import MODEL_LABELLED
from analysis.study.model import FreeText, Study

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from analysis.figures.frame import Target

_NO_CODE = ""  # a coder read the answer and gave it no code


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Themes(Result):
    """The codes of the free-text answers.

    Attributes
    ----------
    table : pandas.DataFrame
        A row per question and code.

        - `question`, `code`: the question and the code.
        - `people`, `model_labelled`: the people whose answer has the code, and how many of them only by a model.
        - `coded`: the people whose answer to the question was coded.
        - `share`, `ci_low`, `ci_high`: `people` over `coded`, with its 95% interval.
    cooccurrence : pandas.DataFrame
        A row per pair of codes that occur together.

        - `question`, `a`, `b`: the question and the two codes.
        - `people`, `jaccard`: the people whose answer has both, and their share of those whose answer has either.
    agreement : pandas.DataFrame
        A row per code. It is empty unless several people coded.

        - `question`, `code`: the question and the code.
        - `kappa`, `agreement`: Cohen's kappa and the share of equal decisions, averaged over pairs of coders.
        - `answers`: the most answers that any pair of coders shared.
    quotes : pandas.DataFrame
        Quotations for each code.

        - `question`, `code`, `quote`: the question, the code and the answer.
        - `model_labelled`: whether only a model gave the answer that code.
    """

    cooccurrence: pd.DataFrame
    agreement: pd.DataFrame
    quotes: pd.DataFrame

    def plot(self, *, ax: Target = None) -> Figure:
        """Draw the shares of the commonest codes, with their intervals.

        Parameters
        ----------
        ax : matplotlib.axes.Axes or sequence of them, optional
            Axes to draw in, one for each question. By default, a new figure is made.

        Returns
        -------
        matplotlib.figure.Figure
            The figure, which can be changed and saved.
        """
        from analysis.figures.themes import shares

        return shares(self.table, ax)


def themes(study: Study) -> Themes:
    """Count the people whose free-text answer has each code.

    Parameters
    ----------
    study : Study
        A study whose file names free text and its codes under `[themes]`.

    Returns
    -------
    Themes
        Shares, pairs of codes, the coders' agreement and quotations.

    Raises
    ------
    Unsupported
        If there is no free text, or none of it has a code.

    Notes
    -----
    A code counts if at least half of the answer's coders gave it. A person's coding overrules the model's. The
    intervals are those of Clopper and Pearson (1934), and agreement is the kappa of Cohen (1960).

    References
    ----------
    Clopper, C. J., & Pearson, E. S. (1934). The use of confidence or fiducial limits illustrated in the case of the
    binomial. Biometrika, 26(4), 404-413.

    Cohen, J. (1960). A coefficient of agreement for nominal scales. Educational and Psychological Measurement, 20(1),
    37-46.

    Examples
    --------
    >>> import analysis
    >>> result = analysis.themes(analysis.example_study())
    >>> result.table[["code", "people", "share"]].head(3).round(2)
              code  people  share
    0     accuracy     195   0.64
    1      novelty     142   0.47
    2  serendipity      74   0.24
    >>> figure = result.plot()
    """
    text = free_text(study)
    given = pd.DataFrame() if text.codes is None else _settled_codes(text.codes)
    if text.codes is None or given.empty:
        raise Unsupported(
            f"The {count(len(text.answers), 'free-text answer')} have no codes yet. `recstudy codes` writes the "
            "sheet to fill in; name it under [themes] as `codes`."
        )

    once = given.drop_duplicates([*ANSWER, "code"])  # however many coders gave the code
    table = _shares(once, coded=text.codes.groupby("question")["participant"].nunique())
    quotes = choose_quotes(given, text.answers, text.identifiers)
    left_out = tuple(_uncoded(text.answers, text.codes, table))
    return Themes(
        table=table,
        cooccurrence=_cooccurrence(once),
        agreement=_agreement(text.codes),
        quotes=table[["question", "code"]].merge(quotes),  # in the table's order
        notes=(*left_out, *_note_on_model_labels(table)),
        left_out=left_out,
    )


def free_text(study: Study) -> FreeText:
    """Get a study's free text.

    Parameters
    ----------
    study : Study
        The scored responses.

    Returns
    -------
    FreeText
        The answers, and their codes if there are any yet.

    Raises
    ------
    Unsupported
        If the study file names no free text.
    """
    if not study.free_text:
        raise Unsupported("The study file names no free text under [themes].")
    return study.free_text


def _settled_codes(codes: pd.DataFrame) -> pd.DataFrame:
    """Keep the codes that at least half of an answer's coders gave. A person's coding overrules the model's."""
    codes = codes.assign(model_labelled=codes["coder"] == MODEL_LABELLED)
    only_model_coded = codes.groupby(ANSWER)["model_labelled"].transform("all")
    codes = codes[~codes["model_labelled"] | only_model_coded]

    by_answer = codes.groupby(ANSWER)
    coders = by_answer["coder"].transform("nunique")
    votes = codes.groupby([*ANSWER, "code"])["coder"].transform("nunique")
    codes = codes.assign(codes_proposed=by_answer["code"].transform("nunique"))
    return codes[(votes >= coders / 2) & (codes["code"] != _NO_CODE)]


def _commonest_first(table: pd.DataFrame) -> pd.DataFrame:
    return table.sort_values(["question", "people"], ascending=[True, False], kind="stable", ignore_index=True)


def _shares(once: pd.DataFrame, coded: pd.Series) -> pd.DataFrame:
    """`once` has a row per answer and code. `coded` has the number of coded answers to each question."""
    by_code = once.groupby(["question", "code"], as_index=False)
    table = by_code["model_labelled"].agg(people="size", model_labelled="sum")
    answers = table["question"].map(coded)
    shares = clopper_pearson(table["people"].to_numpy(), answers.to_numpy())
    return _commonest_first(table.assign(share=shares.share, ci_low=shares.low, ci_high=shares.high, coded=answers))


def _cooccurrence(once: pd.DataFrame) -> pd.DataFrame:
    """Count the answers that have both codes of each pair. `once` has a row per answer and code."""
    people_with_code = once.groupby(["question", "code"])["code"].transform("size")
    as_first = once[ANSWER].assign(a=once["code"], with_a=people_with_code)
    as_second = once[ANSWER].assign(b=once["code"], with_b=people_with_code)
    pairs = as_first.merge(as_second, on=ANSWER)
    pairs = pairs[pairs["a"] < pairs["b"]]

    table = pairs.groupby(["question", "a", "b", "with_a", "with_b"]).size().reset_index(name="people")
    table["jaccard"] = jaccard(table["people"], table["with_a"], table["with_b"])
    return _commonest_first(table.drop(columns=["with_a", "with_b"]))


def _agreement(codes: pd.DataFrame) -> pd.DataFrame:
    """Average each code's agreement over the pairs of coders. `answers` is the most that any pair shared."""
    by_people = codes[codes["coder"] != MODEL_LABELLED]
    pairs = []
    for question, rows in by_people.groupby("question"):
        pairs += [pair.assign(question=question) for pair in _pairs_of_coders(rows)]
    if not pairs:
        return pd.DataFrame(columns=["question", "code", "kappa", "agreement", "answers"])
    by_code = pd.concat(pairs).groupby(["question", "code"], as_index=False)
    return by_code.agg({"kappa": "mean", "agreement": "mean", "answers": "max"})


def _pairs_of_coders(codes: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Compare each pair of one question's coders on each code, over the answers that both of them coded."""
    coders = codes["coder"].unique()
    if len(coders) < 2:
        return
    # This has a row per coder and answer, and a column per code.
    gave_code = codes.groupby(["coder", "participant", "code"]).size().unstack(fill_value=0) > 0
    gave_code = gave_code.drop(columns=_NO_CODE, errors="ignore")
    for one, another in combinations(coders, 2):
        first, second = gave_code.loc[one].align(gave_code.loc[another], join="inner", axis=0)
        if not len(first):
            continue
        agreement = cohens_kappa(first.to_numpy(), second.to_numpy())
        yield pd.DataFrame(
            {"code": first.columns, "kappa": agreement.kappa, "agreement": agreement.observed, "answers": len(first)}
        )


def _uncoded(answers: pd.DataFrame, codes: pd.DataFrame, table: pd.DataFrame) -> Iterator[str]:
    """Count the answers that no coder has read, and name the questions that are absent from the table."""
    unread = answers[ANSWER].drop_duplicates().merge(codes[ANSWER].drop_duplicates(), how="left_anti")
    if len(unread):
        yield f"{count(len(unread), 'answer')} had no code, and took no part in the shares."
    counted = set(table["question"])
    absent = [question for question in answers["question"].unique() if question not in counted]
    if absent:
        yield f"There are no shares for {listing(absent)}: no answer has a code that counts."


def _note_on_model_labels(table: pd.DataFrame) -> Iterator[str]:
    by_model = table["model_labelled"].sum()
    if by_model:
        yield (
            f"{by_model:,} of the {table['people'].sum():,} codes given are model-labelled: a "
            "sentence-embedding model suggested them, and no person has confirmed them."
        )

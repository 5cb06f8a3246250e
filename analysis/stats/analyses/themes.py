"""What people wrote, counted by the codes that it was given (the paper's Table 6 and section 6.5)."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from analysis.errors import Unsupported, count
from analysis.stats.clustered import ALPHA
from analysis.stats.result import Result
from analysis.study.freetext import MODEL_LABELLED
from analysis.study.model import FreeText, Study

if TYPE_CHECKING:
    from analysis.figures.canvas import Figure

QUOTES = 2  # for each code
_IDEAL_LENGTH, _LONGEST = 130, 400
_UNIT = ["question", "participant"]
_ADDRESS = re.compile(
    r"(?<![\w.+-])[\w.+-]+@[\w-]+(\.[\w-]+)+|https?://\S+|\b\d{1,3}(\.\d{1,3}){3}\b|\b([0-9a-f]{0,4}:){3,7}[0-9a-f]{1,4}\b"
    r"|\+?\d[\d ()-]{8,}\d",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Themes(Result):
    """`table`: question, code, people, share (of the people coded), ci_low, ci_high, coded, model_labelled."""

    cooccurrence: pd.DataFrame  # question, a, b, people, jaccard
    agreement: pd.DataFrame  # question, code, kappa, agreement, answers; where several people coded
    quotes: pd.DataFrame  # question, code, quote, model_labelled

    def plot(self) -> Figure:
        from analysis.figures.themes import shares

        return shares(self.table)


def free_text(study: Study) -> FreeText:
    if not study.free_text:
        raise Unsupported("The study file names no free text under [themes].")
    return study.free_text


def _settled(codes: pd.DataFrame) -> pd.DataFrame:
    """The codes that at least half of an answer's coders gave. A person's coding overrules the model's."""
    codes = codes.assign(model_labelled=codes["coder"] == MODEL_LABELLED)
    codes = codes[codes["model_labelled"] == codes.groupby(_UNIT)["model_labelled"].transform("min")]
    votes = codes.groupby([*_UNIT, "code"])["coder"].transform("nunique")
    codes = codes.assign(breadth=codes.groupby(_UNIT)["code"].transform("nunique"))
    return codes[(2 * votes >= codes.groupby(_UNIT)["coder"].transform("nunique")) & (codes["code"] != "")]


def _counts(given: pd.DataFrame, coded: pd.Series) -> pd.DataFrame:
    once = given.drop_duplicates([*_UNIT, "code"])
    table = once.groupby(["question", "code"], as_index=False)["model_labelled"].agg(
        people="size", model_labelled="sum"
    )
    k, n = table["people"], table["question"].map(coded)
    # Clopper and Pearson's exact interval.
    low, high = special.betaincinv(k, n - k + 1, ALPHA / 2), special.betaincinv(k + 1, (n - k).clip(1), 1 - ALPHA / 2)
    table = table.assign(share=k / n, ci_low=low, ci_high=np.where(k == n, 1, high), coded=n)
    return table.sort_values(["question", "people"], ascending=[True, False], kind="stable", ignore_index=True)


def _cooccurrence(given: pd.DataFrame) -> pd.DataFrame:
    once = given[[*_UNIT, "code"]].drop_duplicates()
    once["total"] = once.groupby(["question", "code"])["code"].transform("size")
    pairs = once.merge(once, on=_UNIT).rename(columns={"code_x": "a", "code_y": "b"})
    pairs = pairs[pairs["a"] < pairs["b"]].assign(total=lambda rows: rows["total_x"] + rows["total_y"])
    table = pairs.groupby(["question", "a", "b"], as_index=False)["total"].agg(people="size", total="first")
    table["jaccard"] = table["people"] / (table.pop("total") - table["people"])
    return table.sort_values(["question", "people"], ascending=[True, False], kind="stable", ignore_index=True)


def _agreement(codes: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Cohen's kappa for each code and pair of coders, on the answers that both of them coded."""
    for question, part in codes[codes["coder"] != MODEL_LABELLED].groupby("question"):
        if part["coder"].nunique() < 2:
            continue
        marks = part.groupby(["coder", "participant", "code"]).size().unstack(fill_value=0).gt(0)
        marks = marks.drop(columns="", errors="ignore")
        for first, second in combinations(part["coder"].unique(), 2):
            a, b = marks.loc[first].align(marks.loc[second], join="inner", axis=0)
            same, chance = (a == b).mean(), a.mean() * b.mean() + (1 - a.mean()) * (1 - b.mean())
            if len(a):
                columns = {"kappa": (same - chance) / (1 - chance), "agreement": same, "answers": len(a)}
                yield pd.DataFrame({"question": question, **columns}).reset_index()


def _without_identifiers(text: str, identifiers: Collection[str]) -> str:
    text = _ADDRESS.sub("[removed]", text)
    text = re.sub(r"\w[\w-]*", lambda word: "[removed]" if word[0].lower() in identifiers else word[0], text)
    return text if len(text) <= _LONGEST else text[:_LONGEST].rsplit(" ", 1)[0] + " …"


def _quotes(given: pd.DataFrame, answers: pd.DataFrame, identifiers: Collection[str]) -> pd.DataFrame:
    """Answers of a readable length, with as few other codes as possible, chosen without regard to who wrote them."""
    found = given.merge(answers, on=_UNIT, suffixes=("_coded", ""))
    # Where the sheet shows which of a person's answers was coded, only that one illustrates the code.
    exact = found["answer_coded"] == found["answer"]
    found = found[exact == exact.groupby([found[key] for key in (*_UNIT, "code")]).transform("max")]
    found = found.assign(
        distance=(found["answer"].str.len() - _IDEAL_LENGTH).abs(),
    )
    found = found.sort_values(["model_labelled", "breadth", "distance", "answer"])
    found = found.drop_duplicates(["question", "code", "answer"]).groupby(["question", "code"]).head(QUOTES)
    found["quote"] = [_without_identifiers(text, identifiers) for text in found["answer"]]
    return found[["question", "code", "quote", "model_labelled"]]


def themes(study: Study) -> Themes:
    answers, codes = free_text(study).answers, free_text(study).codes
    if codes is None or (given := _settled(codes)).empty:
        raise Unsupported(
            f"The {count(len(answers), 'free-text answer')} have no codes yet. `recstudy codes` writes the sheet "
            "to fill in; name it under [themes] as `codes`."
        )
    table = _counts(given, codes.groupby("question")["participant"].nunique())
    agreement = pd.DataFrame(columns=["question", "code", "kappa", "agreement", "answers"])
    if pairs := list(_agreement(codes)):
        agreement = pd.concat(pairs).groupby(["question", "code"], as_index=False)
        agreement = agreement.agg({"kappa": "mean", "agreement": "mean", "answers": "max"})
    # A short number is more likely a rating or a count than someone's identifier.
    identifiers = {name.lower() for name in study.participants if len(name) > 3 or not name.isdigit()}
    identifiers -= {name for name in identifiers if len(name) < 3}
    quotes = table[["question", "code"]].merge(_quotes(given, answers, identifiers))
    waiting = len(answers[_UNIT].drop_duplicates().merge(codes[_UNIT].drop_duplicates(), how="left_anti"))
    notes = [f"{count(waiting, 'answer')} had no code, and took no part in the shares."] if waiting else []
    if table["model_labelled"].any():
        notes.append(
            f"{table['model_labelled'].sum():,} of the {table['people'].sum():,} codes given are model-labelled: a "
            "sentence-embedding model suggested them, and no person has confirmed them."
        )
    return Themes(
        table=table, cooccurrence=_cooccurrence(given), agreement=agreement, quotes=quotes, notes=tuple(notes)
    )

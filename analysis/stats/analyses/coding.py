"""The sheet in which people code free-text answers, with suggestions from a sentence-embedding model on request."""

import numpy as np
import pandas as pd

from analysis.errors import InputError, Unsupported, quote
from analysis.stats.analyses.themes import free_text
from analysis.study.freetext import MODEL_LABELLED
from analysis.study.model import Study

EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MOST_GROUPS = 12


def _embed(texts: list[str], model: str) -> np.ndarray:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise InputError('Suggesting codes needs the extra "themes". Install it: pip install ".[themes]"') from None
    try:
        encoder = SentenceTransformer(model, device="cpu")
    except (OSError, ValueError) as error:
        raise InputError(
            f"The model {quote(model, 200)} cannot be loaded: {str(error).splitlines()[0]} Check the name and the "
            "network, or name a folder that holds a model."
        ) from None
    return encoder.encode(texts, normalize_embeddings=True, show_progress_bar=len(texts) > 2000)


def _groups(vectors: np.ndarray, seed: int) -> np.ndarray:
    """k-means, with the number of groups that has the best silhouette."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    sizes = range(2, min(MOST_GROUPS, len(vectors) // 3) + 1)
    candidates = [KMeans(k, n_init=4, random_state=seed).fit_predict(vectors) for k in sizes]
    return max(
        candidates,
        key=lambda labels: silhouette_score(vectors, labels, sample_size=min(len(labels), 3000), random_state=seed),
        default=np.zeros(len(vectors), int),
    )


def _labels(texts: list[str], groups: np.ndarray) -> list[str]:
    """For each group, the words that are commonest in it beyond their use elsewhere."""
    from sklearn.feature_extraction.text import CountVectorizer

    # A word that one person used could be their name.
    counter = CountVectorizer(stop_words="english", binary=True, min_df=2, token_pattern=r"(?u)\b[^\W\d_]{3,}\b")
    try:
        used = counter.fit_transform(texts)
    except ValueError:  # no word occurs twice
        return [f"group {group + 1}" for group in range(groups.max() + 1)]
    words, labels = counter.get_feature_names_out(), list[str]()
    for group in range(groups.max() + 1):
        excess = np.ravel(used[groups == group].mean(axis=0) - used.mean(axis=0))
        label = ", ".join(words[i] for i in np.argsort(-excess, kind="stable")[:3] if excess[i] > 0)
        labels.append(label if label and label not in labels else f"group {group + 1}")
    return labels


def coding_sheet(study: Study, *, suggest: bool = False, model: str = EMBEDDING_MODEL, seed: int = 0) -> pd.DataFrame:
    """A row per free-text answer: participant, question, answer, code, coder.

    With `suggest`, similar answers get the same code, and the coder "model-labelled".
    """
    sheet = free_text(study).answers.assign(code="", coder="")
    if sheet.empty:
        raise Unsupported("Nobody wrote anything in the columns that [themes] names.")
    if not suggest:
        return sheet
    index, distinct = pd.factorize(sheet["answer"], sort=True)
    vectors = _embed(list(distinct), model)
    for rows in sheet.groupby("question").indices.values():
        own, place = np.unique(index[rows], return_inverse=True)
        groups = _groups(vectors[own], seed)
        sheet.loc[rows, "code"] = np.array(_labels(list(distinct[own]), groups))[groups[place]]
    return sheet.assign(coder=MODEL_LABELLED).sort_values(["question", "code"], kind="stable", ignore_index=True)

"""The sheet in which people code free-text answers, with suggestions from a sentence-embedding model on request."""

import numpy as np
import pandas as pd

from analysis.errors import InputError, Unsupported, quote
from analysis.stats.analyses.themes import free_text
from analysis.study.building.joins.freetext import MODEL_LABELLED
from analysis.study.model import Study

EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MOST_GROUPS = 12
_TEXTS_PER_GROUP = 3  # at least, on average
_SILHOUETTE_SAMPLE = 3000  # its cost grows with the square of the number of texts
_WORDS_PER_NAME = 3
_WORD = r"(?u)\b[^\W\d_]{3,}\b"  # three letters or more
_MANY_TEXTS = 2000  # embedding more than this shows a progress bar


def coding_sheet(study: Study, *, suggest: bool = False, model: str = EMBEDDING_MODEL, seed: int = 0) -> pd.DataFrame:
    """Make the sheet in which the free-text answers are coded.

    Parameters
    ----------
    study : Study
        A study whose file names free text under `[themes]`.
    suggest : bool, default False
        Whether similar answers to a question get the same code, with the coder "model-labelled". This needs the extra
        "themes".
    model : str, optional
        The name or folder of the sentence-transformers model that judges similarity.
    seed : int, default 0
        The seed of the clustering.

    Returns
    -------
    pandas.DataFrame
        A row per answer. It holds identifiers, so keep it apart from the report.

        - `participant`, `question`, `answer`: who wrote what, in answer to which question.
        - `code`, `coder`: the cells to fill in. They are empty unless codes are suggested.

    Raises
    ------
    Unsupported
        If there is no free text.
    InputError
        If suggestions are wanted and the model cannot be loaded.

    Notes
    -----
    Suggestions come from k-means on sentence embeddings, with the number of groups, from 2 to 12, that has the best
    mean silhouette (Rousseeuw, 1987). Each group is named by its most distinctive words.

    References
    ----------
    Rousseeuw, P. J. (1987). Silhouettes: A graphical aid to the interpretation and validation of cluster analysis.
    Journal of Computational and Applied Mathematics, 20, 53-65.

    Examples
    --------
    >>> import analysis
    >>> result = analysis.coding_sheet(analysis.example_study())
    >>> result["question"].unique().tolist()
    ['What do you want from a recommender?']
    """
    sheet = free_text(study).answers.assign(code="", coder="")
    if sheet.empty:
        raise Unsupported("Nobody wrote anything in the columns that [themes] names.")
    if not suggest:
        return sheet

    # A text that several people wrote is embedded once, and weighs once in the clustering.
    text_of_row, texts = pd.factorize(sheet["answer"], sort=True)
    vectors = _embed(list(texts), model)
    for rows in sheet.groupby("question").indices.values():
        own_texts, own_text_of_row = np.unique(text_of_row[rows], return_inverse=True)
        group_of_text = _cluster(vectors[own_texts], seed)
        names = np.array(_name_groups(list(texts[own_texts]), group_of_text))
        sheet.loc[rows, "code"] = names[group_of_text[own_text_of_row]]
    sheet["coder"] = MODEL_LABELLED
    return sheet.sort_values(["question", "code"], kind="stable", ignore_index=True)


def _embed(texts: list[str], model: str) -> np.ndarray:
    """Turn each text into a vector of length 1."""
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError:
        raise InputError('Suggesting codes needs the extra "themes". Install it: pip install ".[themes]"') from None
    try:
        encoder = SentenceTransformer(model, device="cpu")
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"The model {quote(model, 200)} cannot be loaded: {cause} Check the name and the "
            "network, or name a folder that holds a model."
        ) from None
    return encoder.encode(texts, normalize_embeddings=True, show_progress_bar=len(texts) > _MANY_TEXTS)


def _cluster(vectors: np.ndarray, seed: int) -> np.ndarray:
    """Group vectors by k-means, with the number of groups that has the best mean silhouette (Rousseeuw, 1987).

    A vector's silhouette is (b - a) / max(a, b), where a is its mean distance to the rest of its group,
    and b its mean distance to the nearest other group.
    """
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    # Texts that differ only in case can have the same vector, and k-means cannot part those.
    distinct = len(np.unique(vectors, axis=0))
    most_groups = min(MOST_GROUPS, len(vectors) // _TEXTS_PER_GROUP, distinct)
    if most_groups < 2:
        return np.zeros(len(vectors), int)

    def silhouette(groups: np.ndarray) -> float:
        sample_size = min(len(groups), _SILHOUETTE_SAMPLE)
        return silhouette_score(vectors, groups, sample_size=sample_size, random_state=seed)

    groupings = [KMeans(k, n_init=4, random_state=seed).fit_predict(vectors) for k in range(2, most_groups + 1)]
    return max(groupings, key=silhouette)


def _name_groups(texts: list[str], groups: np.ndarray) -> list[str]:
    """Name each group by the words whose share of its texts most exceeds their share of all texts."""
    from sklearn.feature_extraction.text import CountVectorizer

    names = [f"group {group + 1}" for group in range(groups.max() + 1)]
    # A word must occur in two texts, since one that a single person used could be their name.
    counter = CountVectorizer(stop_words="english", binary=True, min_df=2, token_pattern=_WORD)
    try:
        uses_word = counter.fit_transform(texts)
    except ValueError:  # no word occurs twice
        return names

    words = counter.get_feature_names_out()
    overall_share = uses_word.mean(axis=0)
    for group in range(len(names)):
        excess = np.ravel(uses_word[groups == group].mean(axis=0) - overall_share)
        most_distinctive = np.argsort(-excess, kind="stable")[:_WORDS_PER_NAME]
        name = ", ".join(words[index] for index in most_distinctive if excess[index] > 0)
        if name and name not in names:
            names[group] = name
    return names

"""Importance beside preferred level, and each condition against the preferred level."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from analysis.figures.by_condition import measure_panels, on_same_axis
from analysis.figures.colours import condition_colours, palette
from analysis.figures.frame import WIDTH, Legend, Row, Target, even_rows, make_frame
from analysis.figures.labels import column_labels, fits_upright, name_columns
from analysis.figures.measures import goal_rows_first, label
from analysis.figures.panels import ROUND_STEPS, dots, panel_grid, set_range, zero_line
from analysis.study.model import Variable

_KINDS = {"importance": "Importance", "level": "Preferred level"}
_QUESTION = ["measure", "kind"]
_MOST_ANSWERS = 2000
_BANDWIDTH = 0.08  # of the scale's length
_VIOLIN_WIDTH = 0.42  # of a measure's column
_VERTICAL_AXIS = 4.5  # its width, with the numbers and the label


def _split_into_panels(table: pd.DataFrame, distributions: pd.DataFrame, most: int) -> list[pd.DataFrame]:
    """The questions of each panel. They have one scale, from `low` to `high`, and at most `most` measures."""
    scales = distributions.groupby(_QUESTION)["answer"].agg(low="min", high="max")
    panels = []
    for _, questions in table.join(scales, on=_QUESTION).groupby(["low", "high"], sort=False):
        column, measures = pd.factorize(questions["measure"])
        across = even_rows(len(measures), most)[0]
        panels += [part for _, part in questions.assign(column=column % across).groupby(column // across)]
    return panels


def _draw_violins(ax: Axes, questions: pd.DataFrame, distributions: pd.DataFrame, colours: Mapping[str, str]) -> None:
    import seaborn

    is_paired = questions.duplicated("measure", keep=False)
    side = np.where(questions["kind"] == "importance", -1, 1)
    questions = questions.assign(x=questions["column"] + is_paired * side * (_VIOLIN_WIDTH / 2 + 0.01))
    counts = questions[[*_QUESTION, "x"]].merge(distributions, on=_QUESTION)
    # A violin's shape depends only on the shares of the answers, and seaborn takes them one by one.
    largest_total = counts.groupby(_QUESTION)["count"].sum().max()
    repeats = np.ceil(counts["count"] * min(_MOST_ANSWERS / largest_total, 1)).astype(int)
    answers = counts.loc[counts.index.repeat(repeats)].reset_index(drop=True)

    low = questions["low"].iloc[0]
    high = questions["high"].iloc[0]
    bandwidth = _BANDWIDTH * (high - low)
    spacing = np.diff(np.sort(questions["x"])).min() if len(questions) > 1 else 1
    seaborn.violinplot(
        answers,
        x="x",
        y="answer",
        hue="kind",
        palette=dict(colours),
        saturation=1,
        native_scale=True,
        dodge=False,
        width=_VIOLIN_WIDTH / spacing,  # seaborn's unit is the least distance between two violins
        density_norm="width",
        bw_method=lambda kde: bandwidth / (kde.dataset.std(ddof=1) or 1),  # its unit is the answers' SD
        cut=1,
        inner=None,
        linewidth=0.6,
        linecolor=palette().tint(0.3),
        legend=False,
        ax=ax,
    )
    ink = palette().ink
    ax.vlines(questions["x"], questions["q1"], questions["q3"], color=ink, linewidth=2.2)
    ax.plot(questions["x"], questions["median"], "o", color=palette().paper, markeredgecolor=ink, markeredgewidth=0.7)
    ax.set_ylim(low - 1.15 * bandwidth, high + 1.15 * bandwidth)
    ax.yaxis.set_major_locator(MaxNLocator(11, steps=ROUND_STEPS, integer=True))


def violins(
    table: pd.DataFrame, distributions: pd.DataFrame, measures: Mapping[str, Variable], goal: str, ax: Target = None
) -> Figure:
    """Each violin is a question's answers, smoothed. Inside it are the quartiles and the median."""
    names = {name: label(name, measures) for name in table["measure"]}
    most = 7
    while most > 3 and not fits_upright(list(names.values()), (WIDTH - _VERTICAL_AXIS) / most):
        most -= 1
    parts = _split_into_panels(goal_rows_first(table, goal), distributions, most)
    across = max(part["column"].max() + 1 for part in parts)
    column_width = min((WIDTH - _VERTICAL_AXIS) / across, 20)
    width = _VERTICAL_AXIS + across * column_width
    labels = [column_labels([names[name] for name in part["measure"].unique()], column_width) for part in parts]

    colours = {kind: palette().tint(0.5, colour) for kind, colour in condition_colours(list(_KINDS)).items()}
    kinds = [kind for kind in _KINDS if kind in set(table["kind"])]
    legend = Legend([Patch(color=colours[kind]) for kind in kinds], [_KINDS[kind] for kind in kinds])
    frame = make_frame(ax, width, [Row(1, 17, own.height + 1.5) for own in labels], legend.height(width))
    for axes, part, own in zip(frame.panels, parts, labels, strict=True):
        _draw_violins(axes, part, distributions, colours)
        name_columns(frame, axes, own)
        axes.set(xlim=(-0.5, across - 0.5), xlabel="", ylabel="Answer")
    frame.add_legend(legend)
    return frame.finish()


def gaps(
    table: pd.DataFrame, conditions: Sequence[str], measures: Mapping[str, Variable], goal: str, ax: Target = None
) -> Figure:
    """Each condition's mean gap to the preferred level, in a panel for each measure."""
    blocks, panels = measure_panels(table, measures, goal)
    frame = panel_grid(blocks, "Rating minus preferred level, with 95% interval", ax)
    columns = ["difference", "ci_low", "ci_high"]
    for axes, panel in zip(frame.panels, panels, strict=True):
        dots(axes, panel.table["row"], panel.shown(columns), panel.colours(conditions))
        zero_line(axes)
        set_range(axes, np.append(on_same_axis(panel, panels, columns), 0))
    return frame.finish()

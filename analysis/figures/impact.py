"""SHAP values in shap's own plots, with the verdict of our noise test on top."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import ModuleType

import numpy as np
import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator

from analysis.figures.colours import palette
from analysis.figures.frame import TICKS, WIDTH, Legend, Row, Target, even_rows, make_frame
from analysis.figures.labels import name_rows, row_labels
from analysis.figures.measures import label, shown_factor, with_unit
from analysis.figures.panels import ROUND_STEPS, set_range, zero_line
from analysis.figures.text import LABEL, number, setting, text_height, word_width, wrap
from analysis.stats.model.transform import Transform, transform_of
from analysis.study.model import Variable

TOP = 20
MOST_DEPENDENCIES = 8
_DOTS = 1000  # rows drawn; every row counts in the bars and tests
_DOT_AREA = 4.5  # in square points
_SWARM_SHARE = 0.66  # of the width that the names leave
_MOST_JITTERED = 12  # distinct values
_PASSED = 0.85  # the strength of ink in the bar of a feature that passed the noise test
_NOT_PASSED = 0.25


def import_shap() -> ModuleType:
    """shap takes a second to import. In a notebook it would also warn about progress bars that we never show."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "IProgress not found")
        import shap
    return shap


def _sample(rows: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(rows)[:_DOTS]


@contextmanager
def _shap_draws_in(ax: Axes) -> Iterator[None]:
    """shap jitters with numpy's global generator and sets its own fonts. Seed the one, and undo the other."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(0)  # noqa: NPY002
    earlier_guides = len(ax.lines)
    earlier_texts = len(ax.texts)
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002
    for extra in [*ax.lines[earlier_guides:], *ax.texts[earlier_texts:]]:
        extra.remove()
    for side in ("left", "right", "top", "bottom"):
        ax.spines[side].set(visible=setting(f"axes.spines.{side}"), edgecolor=rcParams["axes.edgecolor"])
    for axis, tick in ((ax.xaxis, "xtick"), (ax.yaxis, "ytick")):
        colour = setting(f"{tick}.color")
        label_colour = setting(f"{tick}.labelcolor")
        axis.set_tick_params(
            color=colour,
            labelcolor=colour if label_colour == "inherit" else label_colour,
            labelsize=setting(f"{tick}.labelsize"),
        )
        axis.set_label_text("", fontsize=rcParams["axes.labelsize"], color=rcParams["axes.labelcolor"])


def _shap_unit(target: Variable, name: str) -> str:
    if transform_of(target).is_log:
        return f"logarithm of {name}"
    if target.kind == "binary":
        return f"percentage points of {name}"
    unit = target.unit or ("points" if target.kind == "rating" else "units")
    return f"{unit} of {name}"


def _draw_beeswarm(ax: Axes, shap_values: np.ndarray, features: np.ndarray) -> None:
    """The first feature is in the top row, and the rows are at 0, 1, 2, ... from the bottom."""
    shap = import_shap()
    count = shap_values.shape[1]
    colours = palette()
    shades = LinearSegmentedColormap.from_list("value", [colours.main, "#b79cb0", colours.opposite])
    with _shap_draws_in(ax), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All-NaN")  # a rare feature may have no value in the sample
        shap.plots.beeswarm(
            shap.Explanation(shap_values, data=features, feature_names=[""] * count),
            max_display=count,
            order=np.arange(count),
            color=shades,
            color_bar=False,
            s=_DOT_AREA,
            plot_size=None,
            ax=ax,
            show=False,
        )
    ax.set_ylim(-0.5, count - 0.5)
    zero_line(ax)
    set_range(ax, [0, shap_values.min(), shap_values.max()])


def _draw_bars(ax: Axes, sizes: np.ndarray, passed: np.ndarray) -> None:
    shap = import_shap()
    count = len(sizes)
    with _shap_draws_in(ax):
        explanation = shap.Explanation(sizes, feature_names=[""] * count)
        shap.plots.bar(explanation, max_display=count, order=np.arange(count), ax=ax, show=False)
    colours = palette()
    for bar, is_real in zip(ax.containers[-1], passed, strict=True):
        bar.set(facecolor=colours.tint(_PASSED if is_real else _NOT_PASSED), linewidth=0)
    name_rows(ax, [])
    ax.set_ylim(0.5, count + 0.5)  # shap numbers these rows from 1
    set_range(ax, [0, sizes.max()])
    ax.set_xlim(left=0)


def _legend(with_bars: bool) -> Legend:
    colours = palette()
    dots = [Line2D([], [], color=colour, marker="o", linestyle="") for colour in (colours.main, colours.opposite)]
    if not with_bars:
        return Legend(dots, ["Low value", "High value"])
    bars = [Patch(color=colours.tint(strength)) for strength in (_PASSED, _NOT_PASSED)]
    return Legend([*dots, *bars], ["Low value", "High value", "Passes the noise test", "No evidence beyond noise"])


def beeswarm_and_bars(
    table: pd.DataFrame,
    features: pd.DataFrame,
    shap_values: pd.DataFrame,
    measures: Mapping[str, Variable],
    labels: Mapping[str, str],
    ax: Target = None,
) -> Figure:
    """The strongest features, in grey if they did not pass the noise test. A single `ax` gets the beeswarm alone."""
    target = measures[table["target"].iloc[0]]
    top = table.head(TOP)
    names = list(top["feature"])
    passed = top["above_noise"].to_numpy()
    with_bars = not isinstance(ax, Axes)

    rows = row_labels([labels.get(name, label(name, measures)) for name in names], least_height=1.65)
    room = WIDTH - rows.width - 2
    unit = _shap_unit(target, label(target.name, measures))
    swarm_label = wrap(f"SHAP value ({unit})", _SWARM_SHARE * room, LABEL)
    bars_label = wrap("Mean absolute SHAP value", (1 - _SWARM_SHARE) * room, LABEL)
    legend = _legend(with_bars)
    row = Row(2 if with_bars else 1, max(rows.height, 5), TICKS + text_height([swarm_label, bars_label], LABEL) + 0.5)
    frame = make_frame(ax, WIDTH, [row], legend.height(WIDTH), width_ratios=[_SWARM_SHARE, 1 - _SWARM_SHARE])

    swarm = frame.panels[0]
    drawn = _sample(np.arange(len(shap_values)))
    shown = shown_factor(target) * shap_values.iloc[drawn][names].to_numpy(float)
    _draw_beeswarm(swarm, shown, features.iloc[drawn][names].to_numpy(float))
    name_rows(swarm, rows.texts[::-1])
    for text, is_real in zip(swarm.get_yticklabels(), passed[::-1], strict=True):
        if not is_real:
            text.set_color(palette().grey)
    swarm.set_xlabel(swarm_label)
    if with_bars:
        bars = frame.panels[1]
        _draw_bars(bars, shown_factor(target) * top["mean_abs_shap"].to_numpy(), passed)
        bars.set_xlabel(bars_label)
    frame.add_legend(legend)
    return frame.finish()


def _set_log_range(ax: Axes, x: np.ndarray, transform: Transform) -> None:
    """The range of logged values, with ticks at zero and at round values of the feature's own units."""
    set_range(ax, x)
    low = x.min()
    high = x.max()
    steps = [1.0] if high - low > np.log(100) else [1.0, 3.0]
    values = np.array(LogLocator(subs=steps, numticks=50).tick_values(transform.offset, np.exp(high)))
    values = np.append(0, values[values >= transform.offset])
    places = transform.rescale(values)
    inside = (places >= low - 1e-6) & (places <= high + 1e-6)
    if inside.sum() < 2:  # a narrow range, in which the logarithm hardly matters
        ends = transform.undo(np.array([low, high]))
        values = np.maximum(MaxNLocator(3, steps=ROUND_STEPS).tick_values(*ends), 0)
        places = transform.rescale(values)
        inside = (places >= low) & (places <= high)
    every = 1 + inside.sum() // 6
    ax.set_xticks(places[inside][::every], [number(value) for value in values[inside][::every]])


def _draw_dependence(ax: Axes, values: np.ndarray, shap_values: np.ndarray, transform: Transform) -> None:
    """`values` are the feature's, and none of them is missing."""
    shap = import_shap()
    x = np.array(transform.apply(values), float)
    distinct = np.unique(x)
    is_jittered = 1 < len(distinct) <= _MOST_JITTERED
    with _shap_draws_in(ax):
        # Unlike shap.plots.scatter, this function leaves pyplot alone, and so opens no window.
        shap.dependence_plot(
            0,
            shap_values[:, None],
            x[:, None],
            feature_names=[""],
            interaction_index=None,
            color=palette().main,
            dot_size=_DOT_AREA,
            alpha=0.45,
            x_jitter=0.4 if is_jittered else 0,
            ax=ax,
            show=False,
        )
    ax.axhline(0, color=palette().grey, linewidth=0.7, zorder=0.9)
    limits = ax.get_xlim()
    if transform.is_log:
        _set_log_range(ax, x, transform)
    else:
        set_range(ax, limits, whole=not (distinct % 1).any())
    ax.set_xlim(limits)


def _feature_label(name: str, measures: Mapping[str, Variable]) -> str:
    if name not in measures:
        return name
    measure = measures[name]
    title = with_unit(measure) if measure.unit else label(name, measures)
    return f"{title}, log axis" if transform_of(measure).is_log else title


def dependence(
    table: pd.DataFrame,
    features: pd.DataFrame,
    shap_values: pd.DataFrame,
    measures: Mapping[str, Variable],
    labels: Mapping[str, str],
    ax: Target = None,
) -> Figure:
    """A panel for each of the strongest features that passed the noise test. All have one vertical range."""
    names = list(table.loc[table["above_noise"], "feature"][:MOST_DEPENDENCIES])
    titles = [labels.get(name, _feature_label(name, measures)) for name in names]
    room = WIDTH - 5
    counts = even_rows(len(names), min(4, int(room // (word_width(titles, LABEL) + 1.5))))
    across = counts[0]
    panel_width = min(room / across, max(20, word_width(titles, LABEL) + 1.5))
    titles = [wrap(title, panel_width - 1.5, LABEL) for title in titles]
    rows = [Row(count, 11.7, TICKS + text_height(titles, LABEL) + 0.6) for count in counts]
    frame = make_frame(ax, 5 + across * panel_width, rows)

    shown = shown_factor(measures[table["target"].iloc[0]]) * shap_values[names].to_numpy(float)
    margin = 0.06 * np.ptp(shown) or 0.5
    for index, (axes, name) in enumerate(zip(frame.panels, names, strict=True)):
        transform = transform_of(measures[name]) if name in measures else Transform()
        values = features[name].to_numpy(float)
        drawn = _sample(np.flatnonzero(~np.isnan(values)))
        _draw_dependence(axes, values[drawn], shown[drawn, index], transform)
        axes.set_xlabel(titles[index])
        axes.set_ylim(shown.min() - margin, shown.max() + margin)
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=ROUND_STEPS))
        axes.yaxis.set_major_formatter(number)
        if index % across == 0 or not frame.is_new:
            axes.set_ylabel("SHAP value")
        else:
            axes.set_yticks([])
    return frame.finish()

"""SHAP values: a beeswarm beside bars, and dependence plots."""

from collections.abc import Mapping
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator

from analysis.figures.canvas import (
    BLUE,
    FAINT,
    GREY,
    INK,
    ORANGE,
    WIDTH,
    Figure,
    add_axes,
    add_legend,
    label_rows,
    new_figure,
    text_height,
    text_width,
    wrap,
    write,
)
from analysis.figures.measures import label, shown_factor, with_unit
from analysis.figures.panels import number, rules, set_range, zero_line
from analysis.stats.model.transform import Transform, transform_of
from analysis.study.model import Variable

TOP = 20
MOST_DEPENDENCIES = 8
_DOTS = 2000  # rows drawn; every row counts in the bars and tests
_SHADES = LinearSegmentedColormap.from_list("value", [BLUE, "#b79cb0", ORANGE])(np.linspace(0, 1, 7))
_WEAK, _GAP_COLOUR = "#c8c8c8", "#bbbbbb"


def _sample(n: int) -> np.ndarray:
    return np.random.default_rng(0).permutation(n)[:_DOTS]


def _swarm(x: np.ndarray, width: float) -> np.ndarray:
    """Vertical offsets that pile up dots of similar value."""
    bins = np.rint(x / width * 150).astype(int)
    order = np.argsort(bins, kind="stable")
    layer = np.empty(len(x))
    layer[order] = np.arange(len(x)) - np.searchsorted(bins[order], bins[order])
    return np.ceil(layer / 2) * (layer % 2 * 2 - 1) * 0.36 / max(layer.max() / 2, 6)


def _shade(values: np.ndarray) -> np.ndarray:
    """An index into the shades, or one past them for a gap."""
    given = values[~np.isnan(values)]
    low, high = np.percentile(given, [5, 95]) if len(given) else (0, 1)
    low, high = (low, high) if high > low else (given.min(), given.max() + 1e-12)
    return np.nan_to_num(np.rint(((values - low) / (high - low)).clip(0, 1) * (len(_SHADES) - 1)), nan=len(_SHADES))


def _dots(axes: Axes, x: np.ndarray, y: np.ndarray, colour: object, alpha: float = 1) -> None:
    # Markers of one colour draw ten times as fast as a scatter of many.
    axes.plot(
        x,
        y,
        "o",
        color=colour,
        markersize=2.1,
        markeredgewidth=0,
        alpha=alpha,
        rasterized=True,
        scalex=False,
        scaley=False,
    )


def _shap_unit(target: Variable, name: str) -> str:
    if transform_of(target).is_log:
        return f"logarithm of {name}"
    if target.kind == "binary":
        return f"percentage points of {name}"
    unit = target.unit or ("points" if target.kind == "rating" else "units")
    return f"{wrap(unit, 16, 1)} of {name}"


def beeswarm_and_bars(
    table: pd.DataFrame, features: pd.DataFrame, shap: pd.DataFrame, measures: Mapping[str, Variable]
) -> Figure:
    target = measures[table["target"].iloc[0]]
    top, drawn = table.head(TOP), _sample(len(shap))
    names, passed = list(top["feature"]), top["above_noise"].to_numpy()
    labels = [wrap(label(name, measures), 34) for name in names]
    left, height = text_width(labels) + 0.14, max(len(names) * max(text_height(labels), 0.185), 0.6)
    figure = new_figure(WIDTH, height + 0.78)
    swarm_width = (WIDTH - left) * 0.63
    swarm = add_axes(figure, left, 0.05, swarm_width, height)
    bars = add_axes(figure, left + swarm_width + 0.22, 0.05, WIDTH - left - swarm_width - 0.3, height)
    label_rows(swarm, labels, [INK if real else GREY for real in passed])
    label_rows(bars, [""] * len(names))

    x = shown_factor(target) * shap.iloc[drawn][names].to_numpy(float).T
    y = np.array([row + _swarm(values, np.ptp(x) + 1e-9) for row, values in enumerate(x)])
    shade = np.array([_shade(values) for values in features.iloc[drawn][names].to_numpy(float).T])
    for share in np.array_split(np.arange(len(drawn)), 4):  # in turns, so that no colour always lies on top
        for index in np.random.default_rng(len(share) + share[:1]).permutation(len(_SHADES) + 1):
            own = shade[:, share] == index
            _dots(swarm, x[:, share][own], y[:, share][own], [*_SHADES, _GAP_COLOUR][index])
    set_range(swarm, min(x.min(), 0), max(x.max(), 0), bins=6)
    zero_line(swarm)

    sizes = shown_factor(target) * top["mean_abs_shap"].to_numpy()
    bars.barh(np.arange(len(names)), sizes, 0.66, color=list(np.where(passed, "#444444", _WEAK)))
    set_range(bars, 0, sizes.max() * 1.05)
    bars.set_xlim(left=0)
    unit = _shap_unit(target, wrap(label(target.name, measures), 36, 1))
    write(figure, left + swarm_width / 2, height + 0.36, f"SHAP value ({unit})")
    write(figure, (left + swarm_width + 0.14 + WIDTH) / 2, height + 0.36, "Mean absolute SHAP value")
    handles: list[object] = [Line2D([], [], color=c, marker="o", markersize=4, linewidth=0) for c in (BLUE, ORANGE)]
    handles += [Patch(color="#444444"), Patch(color=_WEAK)]
    add_legend(figure, handles, ["Low value", "High value", "Passes the noise test", "No evidence beyond noise"], 4)
    return figure


def _set_log_range(axes: Axes, x: np.ndarray, transform: Transform) -> None:
    """The range of logged values, with ticks at zero and at round values of the feature's own units."""
    low = np.nanmin(x)
    high = np.nanmax(x)
    axes.set_xlim(low - 0.05 * (high - low) - 1e-9, high + 0.05 * (high - low) + 1e-9)
    steps = [1.0] if high - low > np.log(100) else [1.0, 3.0]
    values = np.array(LogLocator(subs=steps, numticks=50).tick_values(transform.offset, np.exp(high)))
    values = np.append(0, values[values >= transform.offset])
    places = transform.rescale(values)
    inside = (places >= low - 1e-6) & (places <= high + 1e-6)
    if inside.sum() < 2:  # a narrow range, in which the logarithm hardly matters
        ends = transform.undo(np.array([low, high]))
        values = np.maximum(MaxNLocator(3, steps=[1, 2, 5, 10]).tick_values(*ends), 0)
        places = transform.rescale(values)
        inside = (places >= low) & (places <= high)
    every = 1 + inside.sum() // 6
    axes.set_xticks(places[inside][::every], [number(value) for value in values[inside][::every]])
    rules(axes, places[inside][::every].tolist(), color=FAINT, linewidth=0.5)


def dependence(
    table: pd.DataFrame, features: pd.DataFrame, shap: pd.DataFrame, measures: Mapping[str, Variable]
) -> Figure:
    names, drawn = list(table.loc[table["above_noise"], "feature"][:MOST_DEPENDENCIES]), _sample(len(shap))
    lines = ceil(len(names) / 4)
    across = ceil(len(names) / lines)
    width = min((WIDTH - 0.6) / across, 2.2)
    transforms = [transform_of(measures[name]) if name in measures else Transform() for name in names]
    labels = []
    for name, transform in zip(names, transforms, strict=True):
        title = with_unit(measures[name]) if name in measures and measures[name].unit else label(name, measures)
        labels.append(wrap(f"{title}, log axis" if transform.is_log else title, int((width - 0.15) * 15.5), 3))
    height = 1.3 + 0.3 + text_height(labels)
    figure = new_figure(0.6 + width * across, height * lines + 0.05)
    y = shown_factor(measures[table["target"].iloc[0]]) * shap.iloc[drawn][names].to_numpy(float)
    ticks = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(y.min(), y.max())
    for i, name in enumerate(names):
        left, top = 0.6 + i % across * width, 0.07 + i // across * height
        axes = add_axes(figure, left, top, width - 0.15, 1.3)
        x = transforms[i].apply(features[name].to_numpy()[drawn])
        distinct = np.unique(x[~np.isnan(x)])
        if 1 < len(distinct) <= 12:  # spread the dots of each answer, so that they can be seen
            x = x + np.random.default_rng(0).uniform(-0.2, 0.2, len(x)) * np.diff(distinct).min()
        _dots(axes, x, y[:, i], BLUE, alpha=0.35)
        if transforms[i].is_log:
            _set_log_range(axes, x, transforms[i])
        else:
            bins = 5 if len(distinct) <= 12 else 3
            set_range(axes, np.nanmin(x), np.nanmax(x), bins=bins, whole=not (distinct % 1).any())
        axes.axhline(0, color=GREY, linewidth=0.7, zorder=0)
        axes.set_yticks(ticks, [""] * len(ticks) if i % across else [number(tick) for tick in ticks])
        axes.set_ylim(y.min() - 0.06 * np.ptp(y), y.max() + 0.06 * np.ptp(y))
        write(figure, left + (width - 0.15) / 2, top + 1.52, labels[i], va="top")
        if not i % across:
            write(figure, 0.12, top + 0.65, "SHAP value", rotation=90)
    return figure

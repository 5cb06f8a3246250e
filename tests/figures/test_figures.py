"""Figures are ordinary matplotlib, and their names stay legible."""

import io
import warnings
from dataclasses import replace
from itertools import combinations

import matplotlib.style
import numpy as np
import pandas as pd
import pytest
from helpers import frame, study_of
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from PIL import Image

import analysis
from analysis.errors import InputError
from analysis.figures.fonts import MissingFontWarning
from analysis.figures.headline import draw_headline
from analysis.figures.pages import rows_by_page, turn_pages
from analysis.report import document
from analysis.report.drawing import draw_section

pytestmark = pytest.mark.filterwarnings("error:Glyph", "error:constrained_layout")

CONDITIONS = [f"Matrix factorisation with {factors} factors and implicit feedback" for factors in (32, 64, 128)]
MEASURES = [
    "Wahrgenommene Nachvollziehbarkeit der Empfehlungsbegründungen",
    r"Worth $\notmath{ or $5 of the price that I paid for this month",
    "Overall satisfaction with the list of recommendations",
]


@pytest.fixture(scope="module")
def long_names():
    return study_of(frame(60, CONDITIONS, MEASURES), goal=MEASURES[2])


@pytest.fixture(scope="module")
def impact(long_names):
    return analysis.impact(long_names)


def joined(text):
    return "".join(text.split())


def rows_of(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


def assert_legible(figure):
    """Draw the figure. No name is clipped or touches another. Gives all names, without their spaces."""
    FigureCanvasAgg(figure).draw()
    names = [text for text in figure.findobj(Text) if text.get_visible() and any(map(str.isalpha, text.get_text()))]
    boxes = [(text.get_text(), text.get_window_extent()) for text in set(names)]
    for name, box in boxes:
        assert figure.bbox.contains(*box.min), name
        assert figure.bbox.contains(*box.max), name
    for (name, box), (other, other_box) in combinations(boxes, 2):
        assert not box.padded(-0.5).overlaps(other_box), (name, other)
    return joined("".join(text.get_text() for text in names))


@pytest.mark.parametrize("name", ["descriptives", "contrasts", "correlations", "quadratic", "paths", "advice"])
def test_long_names_are_whole_and_apart(long_names, name):
    figure = getattr(analysis, name)(long_names).plot()
    assert isinstance(figure.get_layout_engine(), ConstrainedLayoutEngine)
    drawn = assert_legible(figure)
    for measure in MEASURES:
        assert joined(measure) in drawn


def test_pairs_of_similar_names_differ_and_the_goal_is_first(long_names):
    first = analysis.contrasts(long_names).plot().axes[0]
    assert joined(first.get_title()) == joined(MEASURES[2])
    assert list(map(joined, rows_of(first))) == [
        joined(f"{a} − {b}") for a, b in combinations(long_names.conditions, 2)
    ]


def test_the_users_style_holds_in_python_and_not_in_the_report():
    result = analysis.descriptives(study_of(frame()))
    section = document.Section("a", "A", [document.Figure("means", "", "", result.plot)])
    usual = draw_section(section, ["png"], simulated=False).blocks[0].files
    style = {"axes.titlesize": 15, "font.family": "serif", "axes.prop_cycle": "cycler(color=['r', 'g', 'b'])"}
    with matplotlib.style.context(style):
        ax = result.plot().axes[0]
        assert draw_section(section, ["png"], simulated=False).blocks[0].files == usual
    assert ax.title.get_fontsize() == 15
    assert ax.title.get_fontfamily() == ["serif"]
    assert to_hex(ax.collections[-1].get_facecolor()[0]) == "#ff0000"

    marked = draw_section(section, ["png", "svg"], simulated=True).blocks[0].files
    assert b"Simulated data" in marked["svg"]
    top_right = np.asarray(Image.open(io.BytesIO(marked["png"])).convert("L"))[:20, -150:]
    assert top_right.min() < 200  # the remark's ink, on a white of 255


def test_a_plot_goes_into_the_callers_axes(long_names, impact):
    one_measure = study_of(frame(measures=["trust"]))
    for result in (analysis.contrasts(one_measure), analysis.design(one_measure), analysis.paths(long_names), impact):
        figure = Figure()
        ax, other = figure.subplots(1, 2)
        assert result.plot(ax=ax) is figure
        assert ax.has_data()
        assert not other.has_data()
        assert len(figure.axes) == 2
        assert figure.legends == []
        assert figure.texts == []
        assert tuple(figure.get_size_inches()) == (6.4, 4.8)

    means = analysis.descriptives(long_names)
    for ax in means.plot(ax=Figure().subplots(3)).axes:
        assert ax.has_data()
    with pytest.raises(InputError, match="which has 3"):
        means.plot(ax=Figure().subplots())


def test_differences_on_other_scales_have_their_own_range():
    table = frame().assign(slider=lambda rows: 20 * rows["trust"])
    measures = {"trust": "trust", "novelty": "novelty", "slider": {"items": "slider", "scale": (0, 100)}}
    figure = analysis.contrasts(study_of(table, measures=measures, goal="trust")).plot()
    trust, novelty, slider = (np.ptp(ax.get_xlim()) for ax in figure.axes)
    assert trust == novelty
    assert slider > 10 * trust


def test_shaps_rows_match_their_names_and_carry_the_noise_marks(impact):
    marked = replace(impact, table=impact.table.assign(above_noise=impact.table.index == 1))
    np.random.seed(3)  # noqa: NPY002
    figure = marked.plot()
    assert np.random.random() == np.random.RandomState(3).random()  # noqa: NPY002
    assert_legible(figure)

    swarm, bars = figure.axes
    top_down = swarm.get_yticklabels()[::-1]
    assert [joined(text.get_text()) for text in top_down] == list(map(joined, impact.table["feature"]))
    dots = np.vstack([collection.get_offsets() for collection in swarm.collections])
    by_row = pd.Series(np.abs(dots[:, 0])).groupby(dots[:, 1].round()).mean()
    np.testing.assert_allclose(by_row[::-1], impact.table["mean_abs_shap"], rtol=1e-4)
    bars_top_down = sorted(bars.patches, key=lambda bar: -bar.get_y())
    np.testing.assert_allclose([bar.get_width() for bar in bars_top_down], impact.table["mean_abs_shap"])
    assert np.argmin([sum(bar.get_facecolor()) for bar in bars_top_down]) == 1
    assert [to_hex(text.get_color()) == "#000000" for text in top_down] == list(marked.table["above_noise"])
    assert joined(impact.table["feature"][1]) in assert_legible(marked.plot_dependence())


def test_a_character_that_the_font_lacks_comes_from_another():
    name = "の list"  # DejaVu Sans lacks this letter. matplotlib's STIX font has it, but not in bold.
    with matplotlib.style.context("analysis.figures.report"), warnings.catch_warnings():
        warnings.simplefilter("error")
        figure = analysis.descriptives(study_of(frame(conditions=[name, "B"], measures=[name]))).plot()
        figure.savefig(io.BytesIO(), format="pdf")
    assert name in rows_of(figure.axes[0])
    assert figure.axes[0].get_title() == name


def test_names_that_no_font_has_stay_distinct_with_one_warning():
    unassigned = ["\u0378\u0379", "\u0379\u0378"]
    result = analysis.descriptives(study_of(frame(conditions=unassigned)))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = result.plot()
        figure.savefig(io.BytesIO(), format="png")
    assert [warning.category for warning in caught] == [MissingFontWarning]
    assert "Install a font" in str(caught[0].message)
    assert len(set(rows_of(figure.axes[0]))) == 2
    section = document.Section("a", "A", [document.Figure("means", "", "", result.plot)])
    assert draw_section(section, [], simulated=False).blocks[0].lacks_glyphs


def test_a_tall_figure_is_split_into_pages_that_have_every_panel_once():
    measures = [f"measure{number}" for number in range(17)]
    result = analysis.descriptives(study_of(frame(10, "ABCDEFGHIJKL", measures), goal="measure0"))
    figure = result.plot()
    titles = []
    for _ in turn_pages(figure, rows_by_page(figure)):
        assert "Meanrating" in assert_legible(figure)
        assert figure.get_figheight() < 10
        titles.append([ax.get_title() for ax in figure.axes])
    assert len(titles) > 1
    assert [title for page in titles for title in page] == measures

    section = document.Section("a", "A", [document.Figure("means", "Means.", "", result.plot)])
    pages = draw_section(section, [], simulated=True).blocks
    assert [page.name for page in pages] == ["means", "means-part-2"]
    assert pages[1].caption == "Means. Part 2 of 2."


def test_the_headline_marks_the_best_and_shows_shares_in_per_cent(long_names):
    means = pd.DataFrame({"condition": CONDITIONS, "mean": [0.6, 0.5, 0.2], "ci_low": 0.1, "ci_high": 0.7})
    variable = replace(long_names.measures[MEASURES[2]], kind="binary")
    figure = draw_headline(means, variable, CONDITIONS[:2])
    assert_legible(figure)
    dots = figure.axes[0].collections[-1]
    np.testing.assert_allclose(dots.get_offsets(), [[60, 0], [50, 1], [20, 2]])
    assert [to_hex(face) == "#ffffff" for face in dots.get_facecolor()] == [False, False, True]
    assert figure._repr_png_().startswith(b"\x89PNG")

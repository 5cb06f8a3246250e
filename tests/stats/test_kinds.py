"""Binary measures, counts, durations and plain numbers in the descriptives, curves and impact factors."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from calibration import relations_with_stimuli as simulated
from helpers import EXACT, assert_matches, study_of
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import cochrans_q
from stored_r import expected, study_with_kinds
from wording import words

import analysis
from analysis import Unsupported
from analysis.report.document import Figure, Table, bold, italic, plain
from analysis.report.sections.descriptives import descriptives_section
from analysis.report.sections.impact import impact_section
from analysis.report.sections.quadratic import quadratic_section
from analysis.stats.analyses.classical import classical_left_out
from analysis.stats.estimators.proportions import clustered_wilson

pytestmark = pytest.mark.filterwarnings("error")


def within(**measures):
    """Each measure is its keys and a matrix, with a row per person and a column per condition."""
    _, first_matrix = next(iter(measures.values()))
    person, condition = np.indices(np.shape(first_matrix)).reshape(2, -1)
    table = pd.DataFrame({"participant": person, "condition": np.array(list("ABC"))[condition]})
    table = table.assign(**{name: np.ravel(values) for name, (_, values) in measures.items()})
    return study_of(table, measures={name: {"items": name, **keys} for name, (keys, _) in measures.items()})


def blocks(section, kind):
    return [block for block in section.blocks if isinstance(block, kind)]


SMALL = within(
    time=({"kind": "duration", "unit": "s", "better": "lower"}, [[10, 100], [20, 200], [30, 300], [40, 1400]]),
    queries=({"kind": "count", "better": "neither"}, [[0, 1], [0, 2], [0, 3], [8, 6]]),
    clicked=({"kind": "binary"}, [[0, 1], [0, 0], [0, 1], [0, 1]]),
    fat=({"kind": "number"}, [[-1, 1], [0, 2], [1, 3], [2, 5]]),
)


def test_intervals_match_r():
    ours = analysis.descriptives(study_with_kinds()).table
    assert_matches(ours, expected("kind_intervals"), ["measure", "condition"], ci_low=EXACT, ci_high=EXACT)


@pytest.mark.parametrize("events", [0, 1, 7, 20])
def test_with_a_row_per_person_a_share_has_wilsons_interval(events):
    ours = clustered_wilson((np.arange(20) < events).astype(float), np.arange(20))
    assert ours == pytest.approx(stats.binomtest(events, 20).proportion_ci(method="wilson"))


def test_at_a_share_of_zero_each_person_counts_once():
    ours = clustered_wilson(np.zeros(100), np.arange(100) // 5)
    assert ours == pytest.approx(stats.binomtest(0, 20).proportion_ci(method="wilson"))


@given(st.lists(st.lists(st.sampled_from([0, 0.5, 1]), min_size=1, max_size=6), min_size=2, max_size=8))
def test_a_shares_interval_holds_the_share_and_stays_in_bounds(people):
    values = np.concatenate(people).astype(float)
    low, high = clustered_wilson(values, np.repeat(np.arange(len(people)), list(map(len, people))), items=2)
    assert 0 <= low <= values.mean() <= high <= 1
    assert low < high


def test_quantities_have_quantiles_and_no_invented_scale():
    result = analysis.descriptives(SMALL)
    assert result.table.query("measure == 'queries'")["ci_low"].min() > 0  # a t interval would reach −4.4
    assert result.quantiles.iloc[0, 2:].tolist() == pytest.approx([10, 11.5, 17.5, 25, 32.5, 38.5, 40])
    assert result.distributions[["measure", "count"]].to_numpy().tolist() == [["clicked", n] for n in (4, 0, 1, 3)]
    ends = analysis.design(SMALL).table.query("condition == 'A'")[["floor", "ceiling"]]
    np.testing.assert_array_equal(ends, [[0, np.nan], [0.75, np.nan], [1, 0], [np.nan, np.nan]])


def test_the_table_has_units_shares_and_the_best_mean_in_bold():
    section = descriptives_section(analysis.descriptives(SMALL), replace(SMALL, goal="time"), None)
    means, medians = blocks(section, Table)
    assert means.rows[:3] == [
        ["time (s, lower is better)", f"{bold('25')} (13)", f"{italic('500')} (606)"],
        ["queries", "2.00 (4.00)", "3.00 (2.16)"],
        ["clicked", italic("0%"), bold("75%")],
    ]
    assert medians.rows[0][2] == "250 [175, 575]"
    assert "time, where lower is better, was highest for B (M = 500 s" in words(section)
    assert [figure.name for figure in blocks(section, Figure)] == ["means", "quantiles"]


def test_only_measures_on_one_scale_share_an_axis():
    low = [[1, 2], [2, 1], [1, 1]]
    high = np.add(low, 3)
    study = within(a=({}, low), b=({}, high), c=({"scale": (1, 7)}, high), d=({"kind": "count"}, high))
    ranges = {axes.get_title(): axes.get_xlim() for axes in analysis.descriptives(study).plot().axes}
    a, b, c, d = (ranges[name] for name in "abcd")
    assert a == b
    assert len({a, c, d}) == 3


def test_a_binary_measure_is_at_its_floor_only_when_nearly_every_answer_is():
    clicked = np.transpose([np.arange(40) < 1, np.arange(40) < 4]).astype(int)
    notes = analysis.design(within(clicked=({"kind": "binary"}, clicked))).notes
    assert notes[-1].endswith('over 95% of the answers are the lowest possible on "clicked for A".')


@pytest.mark.parametrize("conditions", [2, 3])
def test_a_binary_measure_gets_cochrans_q_and_no_anova(conditions):
    clicked = np.random.default_rng(0).binomial(1, [0.3, 0.6, 0.5][:conditions], (30, conditions))
    study = within(clicked=({"kind": "binary"}, clicked))
    (test,) = analysis.classical_tests(study).itertuples()
    theirs = cochrans_q(clicked)
    assert test.statistic == pytest.approx(theirs.statistic)
    assert test.p == pytest.approx(theirs.pvalue)
    assert "no repeated-measures ANOVA" in classical_left_out(study)[0]


def mixed_design(people=200):
    """The group moves x and y, which are asked once. Nothing else relates them."""
    rng = np.random.default_rng(0)
    person, time = np.indices((people, 2)).reshape(2, -1)
    group = person % 2
    table = pd.DataFrame({"participant": person, "group": np.array(["old", "new"])[group], "time": time + 1})
    for name in ("x", "y"):
        table[name] = rng.integers(1, 4, people)[person] + 2 * group
    table["trust"] = rng.integers(1, 6, len(table))
    return study_of(table, condition=["group", "time"], measures=["x", "y", "trust"]), table


def test_a_factorial_design_has_a_row_per_cell_and_no_one_way_test():
    study, table = mixed_design()
    result = analysis.descriptives(study)
    cells, groups = blocks(descriptives_section(result, study, None), Table)
    assert plain(" ".join(cells.header)) == "group time trust n"
    assert len(cells.rows) == 4
    assert groups.header == ["Measure", "new", "old"]
    assert result.table.query("measure == 'x'")["mean"].tolist() == table.groupby("group")["x"].mean().tolist()
    with pytest.raises(Unsupported, match="factorial"):
        analysis.classical_tests(study)
    assert "factorial" in classical_left_out(study)[0]


def test_in_a_mixed_design_the_group_is_held_equal_for_answers_given_once():
    rows = analysis.correlations(mixed_design()[0]).table.query("x == 'x' and y == 'y'").set_index("kind")
    assert rows["p"]["spearman"] < 0.001
    assert not rows["claimed"].any()


def test_a_study_without_measures_has_only_its_design_checked():
    study = replace(SMALL, measures={})
    assert analysis.design(study).notes == ()
    for name in ("descriptives", "classical_tests", "preferences", "correlations", "perception", "quadratic", "impact"):
        with pytest.raises(Unsupported, match="no measures"):
            getattr(analysis, name)(study)


def test_rare_events_that_never_meet_are_not_correlated():
    # Of 200 people, six have a and six others have b. So r = -6 / 194.
    person = np.arange(200)[:, None]
    a = (person < 6).astype(int)
    b = ((person >= 6) & (person < 12)).astype(int)
    study = within(a=({"kind": "binary"}, a), b=({"kind": "binary"}, b))
    row = analysis.correlations(study).table.iloc[0]
    # The error of z is that of independent columns, 1 / sqrt(n - 1).
    assert row["p"] == pytest.approx(2 * stats.t.sf(np.arctanh(6 / 194) * np.sqrt(199), 198))


def test_a_parabola_of_logarithms_matches_r():
    result = analysis.quadratic(study_with_kinds())
    columns = dict.fromkeys(["b0", "b1", "b2", "se_b2", "n", "x_offset"], EXACT)
    assert_matches(result.table, expected("log_parabola"), ["x", "y"], **columns)
    assert "clicked" not in set(result.table["x"])
    assert 'over "clicked"' in result.left_out[0]
    assert 'on "seconds"' in result.left_out[1]


def test_a_peak_over_a_duration_is_placed_in_its_own_units():
    study = simulated.two_measures(
        np.random.default_rng(0), 500, simulated.no_stimuli, ("duration", "rating"), bend=0.3
    )
    result = analysis.quadratic(study)
    assert result.table["turning_point"][0] == pytest.approx(20, rel=0.2)  # the simulator's median
    text = words(quadratic_section(result, study))
    assert f"y is highest where x is near {result.table['turning_point'][0]:.0f} (" in text


def test_a_bend_without_a_turn_is_not_claimed_for_a_duration():
    kinds = ("rating", "duration")
    study = simulated.two_measures(np.random.default_rng(0), 800, simulated.no_stimuli, kinds, slope=1.0, bend=0.2)
    row = analysis.quadratic(study).table.iloc[0]
    assert row["p_curved"] < 0.01
    assert row["shape"] == ""


def test_a_straight_line_over_a_long_tailed_number_is_no_curve():
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, 1, (3000, 1))
    study = within(x=({"kind": "number"}, x), y=({"kind": "number"}, x / 2 + rng.standard_normal(x.shape)))
    assert analysis.quadratic(study).table["shape"][0] == ""


@pytest.mark.parametrize(
    ("kind", "models", "phrase"),
    [
        ("duration", 2, "longer times on y were predicted by higher x"),
        ("number", 2, "higher y was predicted by higher x"),
        ("binary", 3, "a higher rate of y was predicted by higher x"),
    ],
)
def test_impact_finds_the_real_feature_beside_outliers_and_speaks_of_the_kind(kind, models, phrase):
    simulate = partial(simulated.noise_features, layout=simulated.no_stimuli, kind=kind, slope=0.9)
    study = simulate(np.random.default_rng(0), 150)
    result = analysis.impact(study, jobs=1)
    assert result.table.query("above_noise")["feature"].tolist() == ["x"]
    assert result.prediction["accuracy"].notna().tolist() == [kind == "binary"] * models
    assert phrase in words(impact_section([result], study, [], frozenset()))


def test_a_reversed_measure_is_marked_in_tables_and_figures():
    study = within(effort=({"reverse": True}, [[1, 2], [2, 4], [1, 5]]))
    result = analysis.descriptives(study)
    assert blocks(descriptives_section(result, study, None), Table)[0].rows[0][0] == "effort (reversed)"
    assert "effort (reversed)" in [axes.get_title() for axes in result.plot().axes]


def searches_of_two_groups(searches):
    table = pd.DataFrame({"participant": range(50), "condition": np.repeat(["A", "B"], 25), "searches": searches})
    return analysis.contrasts(study_of(table, measures={"searches": {"items": "searches", "kind": "count"}}))


def test_a_condition_of_zeros_differs_from_one_in_which_everyone_has_a_count():
    searches = np.concatenate([np.zeros(25), np.random.default_rng(0).poisson(6, 25)])
    assert searches_of_two_groups(searches).table["claimed"].all()


def test_a_condition_of_zeros_does_not_differ_from_one_with_three_heavy_users():
    """By chance, all three are in one condition in a quarter of studies."""
    searches = np.concatenate([np.zeros(47), [200, 210, 220]])
    assert not searches_of_two_groups(searches).table["claimed"].any()

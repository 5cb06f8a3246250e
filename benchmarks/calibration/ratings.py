"""Designs with ratings and one factor, on which a plainer method gives false findings."""

from functools import partial

from calibration import claims
from calibration import simulators as sim
from calibration.design import Design
from calibration.truth import BUT_NOISE, CURVED_RELATIONS, DIFFERENCES, STRAIGHT_RELATIONS

PAIRS = (claims.PAIR, claims.ORDINAL_PAIR)
RELATIONS = (claims.WITHIN, claims.ADJUSTED, claims.PATH)
RISING = (2.3, 3.2, 3.7, 3.8, 3.85)
PEAKED = (2.9, 3.35, 3.5, 3.35, 2.9)

DESIGNS = (
    Design(
        "5 ratings per person and condition",
        (12, 40),
        sim.random_slopes,
        {"slope_sd": 0, "effect": 0.225},
        PAIRS,
        reference_power={(40, claims.PAIR): 0.80, (40, claims.ORDINAL_PAIR): 0.80},
    ),
    Design(
        "10 ratings per person and condition", (12, 40), partial(sim.random_slopes, repeats=10), {"effect": 0.3}, PAIRS
    ),
    Design(
        "1 to 20 ratings, uneven", (12, 40), partial(sim.random_slopes, repeats=20, uneven=True), {"effect": 0.4}, PAIRS
    ),
    Design(
        "Unequal groups and variances",
        (40, 125),
        sim.unequal_variances,
        {"first_share": 0.8, "effect": 0.62},
        PAIRS,
        reference_power={(125, claims.PAIR): 0.68},
    ),
    Design("Unequal correlations", (12, 40), sim.unequal_correlations, {"effect": 0.35}, PAIRS),
    Design(
        "The paper's design",
        (12, 40, 445),
        sim.papers_design,
        {"effect": 0.48},
        PAIRS,
        reference_power={(40, claims.PAIR): 0.47},
    ),
    Design("The paper's design, skewed", (20, 100), partial(sim.papers_design, mean=4.6), {"effect": -0.45}, PAIRS),
    Design(
        "The paper's design, 20% missing", (20, 100), partial(sim.papers_design, missing=0.2), {"effect": 0.45}, PAIRS
    ),
    Design("Two groups", (12, 100), partial(sim.between, conditions=2), {"effect": 0.6}, PAIRS),
    Design(
        "Three groups, skewed, two strays", (30, 150), partial(sim.between, mean=4.4, strays=2), {"effect": -0.6}, PAIRS
    ),
    Design("Six small groups", (30, 48), partial(sim.between, conditions=6), {"effect": 1.2}, (claims.SENTENCE,)),
    Design(
        "Order split 70/30",
        (20, 100),
        sim.uneven_order,
        {"drop": 0, "effect": 0.3},
        PAIRS,
        reference_power={(100, claims.PAIR): 0.59},
    ),
    Design(
        "One item skipped more in one condition",
        (20, 100, 445),
        sim.skipped_item,
        {"skipped": (0.2, 0.2), "effect": 0.22},
        (claims.PAIR,),
        reference_power={(100, claims.PAIR): 0.74},
    ),
    Design(
        "Four equal systems, seven measures",
        (20, 100),
        sim.many_measures,
        {"effect": 0.4},
        (claims.STANDING,),
        STRAIGHT_RELATIONS,
        {(100, claims.STANDING): 0.82},
    ),
    Design(
        "Only the condition moves two measures",
        (12, 100, 445),
        sim.condition_moves_both,
        {"shift": 0, "slope": 0.17},
        RELATIONS,
        DIFFERENCES,
    ),
    Design(
        "Two moved measures, skewed, 20% missing",
        (20, 100),
        partial(sim.condition_moves_both, mean=4.2, missing=0.2),
        {"slope": 0.25},
        RELATIONS,
        DIFFERENCES,
    ),
    Design(
        "Two moved measures, between people",
        (18, 150),
        partial(sim.condition_moves_both, seen=1),
        {"slope": 0.25},
        (claims.ADJUSTED, claims.PATH),
        DIFFERENCES,
    ),
    Design(
        "A path model that leaves out the condition",
        (20, 445),
        partial(sim.condition_moves_both, paths={"model": "y ~ x"}),
        {"slope": 0.17},
        (claims.PATH,),
        DIFFERENCES,
    ),
    Design("Only the order moves two measures", (20, 100), sim.order_moves_both, {"slope": 0.17}, RELATIONS),
    Design(
        "Only the recommender moves a metric",
        (20, 100),
        sim.computed_metric,
        {"slope": 0.15},
        (claims.PERCEIVED,),
        DIFFERENCES,
    ),
    Design(
        "A relation that only rises",
        (100, 445),
        partial(sim.shaped, means=RISING),
        {"means": PEAKED},
        (claims.TURN,),
        CURVED_RELATIONS,
        {(445, claims.TURN): 0.96},
    ),
    Design(
        "A straight line near the ceiling",
        (100, 445),
        sim.straight_line,
        {"bend": 0.069, "x_mean": 3.0, "y_mean": 3.0},
        (claims.CURVE,),
        STRAIGHT_RELATIONS,
        {(445, claims.CURVE): 0.74},
    ),
    Design(
        "A straight line, with three items at the ceiling",
        (100, 445),
        partial(sim.straight_line, x_mean=3.8, y_mean=4.3, items=3),
        {"bend": 0.1},
        (claims.CURVE,),
        STRAIGHT_RELATIONS,
    ),
    Design(
        "50 noise features",
        (25, 100),
        sim.noise_features,
        {},
        (claims.FEATURE,),
        BUT_NOISE,
        {(100, claims.FEATURE): 0.73},
    ),
    Design(
        "200 noise features",
        (25, 100),
        partial(sim.noise_features, features=200),
        {},
        (claims.FEATURE,),
        BUT_NOISE,
    ),
    Design(
        "10 skewed noise features",
        (25, 100),
        partial(sim.noise_features, features=10, skewed=True),
        {},
        (claims.FEATURE,),
        BUT_NOISE,
    ),
    Design(
        "A true factor model, 3 ratings each",
        (20, 100),
        sim.two_factors,
        {"model": "f =~ i0 + i1 + i2 + i3 + i4 + i5"},
        (claims.MISFIT,),
        STRAIGHT_RELATIONS,
    ),
    Design(
        "A true factor model, 8 ratings each",
        (12, 40),
        partial(sim.two_factors, repeats=8),
        {"model": "f =~ i0 + i1 + i2 + i3 + i4 + i5"},
        (claims.MISFIT,),
        STRAIGHT_RELATIONS,
    ),
    Design("A category that one person holds", (20, 60), sim.rare_category, {"effect": 0.6}, (claims.CATEGORY,)),
    Design("A pilot study", (10, 20), sim.pilot, {"effect": 0.7}, (claims.PROMISE,)),
    Design("Four skewed measures", (12, 60), sim.four_measures, {}, ()),
    Design(
        "Four measures, 20% missing, 5 ratings each",
        (12, 40),
        partial(sim.four_measures, repeats=5, slope_sd=0.4, missing=0.2),
        {},
        (),
    ),
    Design(
        "Four measures, moved by the condition", (40, 445), partial(sim.four_measures, shift=0.8), {}, (), DIFFERENCES
    ),
    Design(
        "Four measures in straight relations", (40, 445), partial(sim.four_measures, r=0.5), {}, (), STRAIGHT_RELATIONS
    ),
)

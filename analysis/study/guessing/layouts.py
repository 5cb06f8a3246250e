"""Whether a row holds one rating of each question or several, and what tells those apart."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from analysis.errors import count, listing, quote
from analysis.readers.table import Column, fold
from analysis.readers.tools.catalogue import JSPSYCH, REDCAP
from analysis.study.building.shape.templates import CONDITION, POSITION, STIMULUS, braced
from analysis.study.guessing.grid import SLOT, Grid, crossed_parts, find_grids, level_names, prefix_grid
from analysis.study.guessing.headers import Topic, short_name
from analysis.study.guessing.patterns import rank_columns
from analysis.study.guessing.profiles import NO_OUTCOME, ON_A_SCALE, Look, Profile, Profiler
from analysis.study.guessing.questions import Interview, Option, Question
from analysis.study.model.levels import are_times

_ASSIGNMENT = "assignment"
# Endings that as often tell a measure's items, or its pages, apart. Capital letters do name conditions.
_FACET_LETTERS = {"a", "b", "c"}
_FACET_WORDS = {
    "importance",
    "level",
    "pos",
    "neg",
    "positive",
    "negative",
    "rev",
    "first",
    "second",
    "mean",
    "sd",
    "left",
    "right",
}


@dataclass(frozen=True, eq=False)
class Shape:
    profiles: Sequence[Profile]  # with one for all the columns that ask the same question
    is_long: bool = True
    has_conditions: bool = False  # whether the layout or an assignment already gives them
    has_assignment: bool = False


def settle_layout(interview: Interview, profiler: Profiler, profiles: Sequence[Profile]) -> Shape:
    """Try each layout in turn. A file that has none of them is long."""
    for recognise in (_pages, _wide, _branches, _prefixes):
        shape = recognise(interview, profiler, profiles)
        if shape:
            return shape
    return Shape(profiles)


def _merged(profiles: Sequence[Profile], several: Sequence[Profile]) -> list[Profile]:
    """The profiles in the file's order, with each of the `several` in the place of its columns."""
    owner = {column: profile for profile in several for column in profile.columns}
    return list(dict.fromkeys(owner.get(profile.columns[0], profile) for profile in profiles))


def _by_condition(profiler: Profiler, name: str, columns: dict[str, Column]) -> Profile:
    source = {"by_condition": {label: profiler.table.address(column) for label, column in columns.items()}}
    return profiler.of_columns(name, source, list(columns.values()))


def _pages(interview: Interview, profiler: Profiler, profiles: Sequence[Profile]) -> Shape | None:
    """The same header on several pages."""
    table = profiler.table
    names = dict.fromkeys(column.repeat_of or column.name for column in table.columns if column.name)
    repeated = [
        profiler.of_columns(name, {"items": name}, table.pages(name)) for name in names if len(table.pages(name)) > 1
    ]
    sizes = Counter(len(profile.columns) for profile in repeated if profile.look in ON_A_SCALE)
    if not sizes:
        return None
    pages = sizes.most_common(1)[0][0]
    paged = [profile for profile in repeated if len(profile.columns) == pages]
    if any(_names_condition(profile) for profile in paged):
        return Shape(_merged(profiles, paged), is_long=False)

    options = (
        Option(_ASSIGNMENT, "Conditions, in an order that differs between people; a table says who saw which where"),
        Option(CONDITION, "Conditions, each always on the same page"),
        Option(STIMULUS, "Stimuli, such as films or tasks, each always on the same page"),
    )
    question = Question(
        f"The same questions come {pages} times: {listing((own.name for own in paged), 3)}. What are the pages?",
        "one",
        options,
        suggested=_ASSIGNMENT if not interview.asker else CONDITION if pages <= 8 else STIMULUS,
        none="if they are different questions",
        in_a_file="Name the table that says who saw which condition on which page, with the columns participant, "
        'position and condition. If the pages are stimuli, write stimulus = "{position}" under [responses] instead.',
    )
    reply = interview.ask(question)
    if reply.value == _ASSIGNMENT:
        text = "Where is that table? It needs the columns participant, position and condition."
        file = Path("assignment.csv") if reply.pending else interview.ask(Question(text, "file")).value
        interview.write("assignment", "file", file, reply.pending)
        return Shape(_merged(profiles, paged), is_long=False, has_conditions=True, has_assignment=True)
    if reply.value == STIMULUS:
        interview.write("responses", "stimulus", braced(POSITION))
        return Shape(_merged(profiles, paged), is_long=False)
    if reply.value == CONDITION:
        labels = [f"page {page}" for page in range(1, pages + 1)]
        by_page = [_by_condition(profiler, own.name, dict(zip(labels, own.columns, strict=True))) for own in paged]
        return Shape(_merged(profiles, by_page), is_long=False, has_conditions=True)
    return Shape(profiles)


def _names_condition(profile: Profile) -> bool:
    is_named = profile.header.mentions & {Topic.CONDITION, Topic.GROUP} and not profile.header.names_outcome
    return bool(is_named) and profile.look in (Look.GROUPS, Look.POINTS, Look.BINARY)


def _usable(profiles: Sequence[Profile]) -> list[Profile]:
    """The columns that could be outcomes, and that a template can reach by their header alone."""
    return [own for own in profiles if own.look not in NO_OUTCOME and own.address == own.columns[0].name]


def _rated(usable: Sequence[Profile]) -> list[Profile]:
    ranks = rank_columns(usable)
    return [own for own in usable if own.look in ON_A_SCALE and not own.header.names and own not in ranks]


def _wide(interview: Interview, profiler: Profiler, profiles: Sequence[Profile]) -> Shape | None:
    """Headers such as trust_A and trust_B."""
    usable = _usable(profiles)
    rated = _rated(usable)
    quantities = [own for own in usable if own.look in (Look.NUMBERS, Look.BINARY, Look.CLOCK)]
    grids = find_grids([own.columns[0] for own in usable], [own.columns[0] for own in rated or quantities])
    for grid in grids:
        if all(level.isdecimal() for level in grid.levels):
            paged = _templated(profiler, grid, [POSITION])
            if any(map(_names_condition, paged)) and len(paged) > 1:
                return Shape(_merged(profiles, paged), is_long=False)

    def evidence(grid: Grid) -> tuple[bool, int, bool, bool, bool, int]:
        has_item_numbers = any(re.search(r"(^|_)\d+(_|$)", level) for level in grid.levels)
        is_evident = _is_evident(profiler, grid)
        return (
            is_evident,
            grid.size,
            grid.is_loop,
            not has_item_numbers,
            _has_outcomes(profiler, grid),
            len(grid.levels),
        )

    plausible = sorted((grid for grid in grids if _could_be_conditions(profiler, grid)), key=evidence, reverse=True)
    if not plausible:
        return None
    grid = plausible[0]
    if _is_evident(profiler, grid):
        return _as_conditions(interview, profiler, profiles, grid, None)
    likely_conditions = bool(rated) or grid.rated_templates > 1
    return _ask_about_grid(interview, profiler, profiles, plausible[:3], likely_conditions)


def _prefixes(interview: Interview, profiler: Profiler, profiles: Sequence[Profile]) -> Shape | None:
    """Headers such as A1, A2, B1 and B2, in a file that shows no other condition."""
    grid = prefix_grid([own.columns[0] for own in _rated(_usable(profiles))])
    if not grid or any(map(profiler.headers.names_outcome, grid.levels)) or any(map(_names_condition, profiles)):
        return None
    are_letters = all(len(level) == 1 for level in grid.levels)  # longer prefixes as often abbreviate scales
    return _ask_about_grid(interview, profiler, profiles, [grid], likely_conditions=are_letters)


def _ask_about_grid(
    interview: Interview,
    profiler: Profiler,
    profiles: Sequence[Profile],
    readings: Sequence[Grid],
    likely_conditions: bool,
) -> Shape:
    """Ask what the levels in the headers are. The likeliest reading of the headers comes first."""
    grid, *others = readings
    shown = listing(_level_names(profiler, grid).values() or grid.levels)
    options = [
        Option((grid, CONDITION), f"{shown} are conditions"),
        Option((grid, STIMULUS), f"{shown} are stimuli, such as films or tasks"),
    ]
    options += [Option((other, CONDITION), f"{listing(other.levels)} are conditions") for other in others]
    templates = listing((template.replace(SLOT, "…") for template in grid.columns), 4)
    question = Question(
        f"The headers {templates} come with each of {shown}. What are those?",
        "one",
        tuple(options),
        suggested=options[0].value if likely_conditions else None,
        none="if each column is a question of its own",
        in_a_file="If they are conditions, list them. If they are stimuli, remove this key and write {stimulus} in "
        "the braces under [measures]. If each column is a question of its own, remove it and name the columns there.",
    )
    reply = interview.ask(question)
    if reply.value is None and not reply.pending:
        return Shape(profiles)
    grid, meaning = reply.value or options[0].value
    if meaning == CONDITION:
        return _as_conditions(interview, profiler, profiles, grid, reply.pending)
    interview.write("responses", "levels", {STIMULUS: list(grid.levels)})
    return Shape(_merged(profiles, _templated(profiler, grid, [STIMULUS])), is_long=False)


def _level_names(profiler: Profiler, grid: Grid) -> dict[str, str]:
    """The rows of a matrix name conditions only if they are no statements to be rated."""
    names = level_names(grid)
    are_items = any(profiler.headers.names_outcome(name) or name.startswith("I ") for name in names.values())
    return {} if are_items else names


def _has_outcomes(profiler: Profiler, grid: Grid) -> bool:
    return grid.names_outcomes_only_in_templates(profiler.headers.names_outcome)


def _is_evident(profiler: Profiler, grid: Grid) -> bool:
    """trust_A and trust_B alone could be two items. Beside novelty_A and novelty_B, they are conditions."""
    if are_times(grid.levels):
        return True
    may_be_items = any(level in _FACET_LETTERS or fold(level) in _FACET_WORDS for level in grid.levels)
    return grid.rated_templates > 1 and not (grid.is_numbered or may_be_items) and _has_outcomes(profiler, grid)


def _could_be_conditions(profiler: Profiler, grid: Grid) -> bool:
    if not grid.columns:
        return False
    if grid.is_numbered:
        # Q1_1, Q1_2, Q2_1 and Q2_2 are how survey tools number any matrix.
        return grid.is_loop or grid.repeats_its_wording or bool(_level_names(profiler, grid))
    if sum(map(profiler.headers.names_outcome, grid.levels)) > len(grid.levels) / 3:
        # As in trust_accurate and trust_diverse, a condition may be named after the quality that it aims at.
        return grid.rated_templates > 1 and all(map(profiler.headers.names_outcome, grid.columns))
    are_names = all(len(level.split()) <= 4 and not level.endswith((".", "?")) for level in grid.levels)
    if grid.rated_templates > 1:
        return not all(map(_has_only_numbers, grid.columns)) and (are_names or _has_outcomes(profiler, grid))
    is_matrix = any(template.endswith("]") for template in grid.columns)
    return are_times(grid.levels) or (are_names and (_has_outcomes(profiler, grid) or is_matrix))


def _has_only_numbers(template: str) -> bool:
    """In trust_1, trust_2, ease_1 and ease_2, the words are no conditions of the measures 1 and 2."""
    return not re.search(r"[^\W\d_]", re.sub(r"(?i)sq|item", "", short_name(template)))


def _templated(profiler: Profiler, grid: Grid, placeholders: Sequence[str]) -> list[Profile]:
    profiles = []
    for template, columns in grid.columns.items():
        source = {"items": template.replace(SLOT, "_".join(map(braced, placeholders)))}
        profiles.append(profiler.of_columns(_measure_name(template), source, list(columns.values())))
    return profiles


def _measure_name(template: str) -> str:
    bare = re.sub(r"[\s_.:-]*[\[(]?\{\}[\])]?", "", short_name(template.replace(SLOT, "{x}")).replace("{x}", SLOT))
    bare = bare.strip(" _.:-")
    if bare.startswith("[") and bare.endswith("]"):
        bare = bare[1:-1]
    if bare.isdecimal():
        return f"item{bare}"
    return bare or "rating"


def _as_conditions(
    interview: Interview, profiler: Profiler, profiles: Sequence[Profile], grid: Grid, pending: Question | None
) -> Shape:
    names = _level_names(profiler, grid) if grid.is_numbered else {}
    if names:
        merged = []
        for template, columns in grid.columns.items():
            labelled = {names[level]: columns[fold(level)] for level in grid.levels if fold(level) in columns}
            merged.append(_by_condition(profiler, _measure_name(template), labelled))
        interview.write("responses", "levels", {CONDITION: list(names.values())}, pending)
    else:
        factors = _name_factors(profiler, crossed_parts(grid.levels))
        merged = _templated(profiler, grid, list(factors))
        interview.write("responses", "levels", factors, pending)
    conditions = names.values() or grid.levels
    interview.state(f"The layout is wide, with a column for each of {listing(conditions, 20)}.", unless=pending)
    return Shape(_merged(profiles, merged), is_long=False, has_conditions=True)


def _name_factors(profiler: Profiler, factors: Sequence[list[str]]) -> dict[str, list[str]]:
    """A name for each factor in the headers. It must differ from that of any column, which may be a factor too."""
    named: dict[str, list[str]] = {}
    for levels in factors:
        choices = ["time"] if are_times(levels) else []
        choices += [CONDITION, "variant", *(f"factor{number}" for number in range(2, 12))]
        named[next(name for name in choices if name not in named and not profiler.table.find(name))] = levels
    return named


def _branches(interview: Interview, profiler: Profiler, profiles: Sequence[Profile]) -> Shape | None:
    """Blocks of questions of which each person answered one, as a survey's randomiser leaves them."""
    if profiler.table.tool in (JSPSYCH.name, REDCAP.name):
        return None  # there each questionnaire has rows of its own
    blocks: list[list[Profile]] = []
    rows_of_block: list[np.ndarray] = []
    for profile in profiles:
        rows = profile.cells.filled
        if profile.look not in ON_A_SCALE or rows.mean() > 0.7:
            continue
        overlapping = [place for place, theirs in enumerate(rows_of_block) if (rows & theirs).any()]
        if len(overlapping) > 1:
            continue
        if not overlapping:
            blocks.append([])
            rows_of_block.append(np.zeros_like(rows))
        place = overlapping[0] if overlapping else -1
        blocks[place].append(profile)
        rows_of_block[place] |= rows
    if len(blocks) < 2 or np.any(rows_of_block, axis=0).mean() < 0.5:
        return None

    labels = [f"block {number}" for number in range(1, len(blocks) + 1)]
    starts = ", ".join(quote(block[0].name) for block in blocks)
    question = Question(
        f"Each row answers only one of {count(len(blocks), 'block')} of questions, which begin with {starts}. Are "
        "the blocks conditions, which begin with the same questions in the same order?",
        "one",
        (Option(True, "Yes, they are conditions"),),
        suggested=True,
        none="if they are different questions",
        in_a_file="If so, list them. If not, remove this key and name each column under [measures].",
    )
    reply = interview.ask(question)
    if not reply.value:
        return None
    merged = [
        _by_condition(
            profiler, alike[0].name, {label: own.columns[0] for label, own in zip(labels, alike, strict=True)}
        )
        for alike in zip(*blocks, strict=False)
    ]
    interview.write("responses", "levels", {CONDITION: labels}, reply.pending)
    return Shape(_merged(profiles, merged), is_long=False, has_conditions=True)

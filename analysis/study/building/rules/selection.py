"""The rules that need the layout or the scores: filters on trials, straight-lining, the subgroup and outliers."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from analysis.errors import InputError, quote
from analysis.readers.table import Table
from analysis.study import spec
from analysis.study.building.answers.kinds import numbers_in
from analysis.study.building.answers.missing import clear_missing
from analysis.study.building.answers.once import asked_once
from analysis.study.building.assemble import Scored
from analysis.study.building.rules import filters
from analysis.study.building.rules.exclusions import straight_liners
from analysis.study.building.rules.outliers import find_outliers
from analysis.study.building.rules.sieve import Sieve
from analysis.study.building.shape.entries import Entries


@dataclass(frozen=True, eq=False)
class Selected:
    kept: np.ndarray  # which entries are analysed
    straight_liners: np.ndarray  # whether or not they were removed
    steps: tuple[str, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Selection:
    sieve: Sieve
    table: Table  # with every row that was read
    rows: np.ndarray  # where the rows of the entries' layout lie in that table
    settings: spec.Settings

    def _drop(self, rule: str, entries: Entries, removed: np.ndarray, remaining: np.ndarray) -> None:
        """Count the entries that a rule removes. A row goes with the last of its entries."""
        emptied = np.ones(len(self.table), bool)
        emptied[self.rows[entries.row[remaining]]] = False
        ratings = int(removed.sum()) if len(entries.layout.slots) > 1 else 0
        self.sieve.drop_rows(rule, emptied, ratings)

    def filter_trials(self, entries: Entries, done: Collection[str]) -> Entries:
        """Apply the filters whose value differs within a row: those on a template, a page's column or a factor."""
        for name, wanted in self.settings.filter.items():
            if name in done:
                continue
            table = entries.layout.table_at(entries.index)
            column = entries.cells(name)
            everyone = np.ones(len(table), bool)
            fails = filters.fails_filter(table, column, wanted, self.settings.responses, everyone)
            self._drop(filters.filter_rule(name, wanted, table, column, entries.person), entries, fails, ~fails)
            entries = entries.take(~fails)
        return entries

    def apply_score_rules(self, scored: Scored) -> Selected:
        sieve = self.sieve
        entries = scored.entries
        about_people = np.flatnonzero(sieve.filtered | np.isin(np.arange(len(self.table)), self.rows))
        once = asked_once(entries, scored.measures, self.settings)
        straight = straight_liners(scored.given_ratings(once), entries.person)
        if self.settings.exclude.straight_lining:
            sieve.drop_people("straight-lining", sieve.rows_of(straight))

        notes = []
        for name, wanted in self.settings.subgroup.items():
            values = scored.values(name)
            if values:
                member = filters.membership_by_values(values, wanted, entries.person)
            else:
                table = self.table.take(about_people)
                column = table[name]
                if not wanted.one_of:
                    column = clear_missing(table, column, self.settings.responses).column
                member = filters.membership_by_column(table, column, wanted, sieve.person[about_people])
            notes += filters.keep_subgroup(sieve, name, wanted, member)

        kept = sieve.kept[self.rows[entries.row]]
        steps = []
        for rule in self.settings.outliers:
            outliers = find_outliers(rule, self._judged_values(rule, scored), entries, kept)
            kept = kept & ~outliers.entries
            self._drop(outliers.rule, entries, outliers.entries, kept)
            steps.append(outliers.sentence)
        return Selected(kept, straight, tuple(steps), tuple(notes))

    def _judged_values(self, rule: spec.Outliers, scored: Scored) -> np.ndarray:
        """Each entry's value of the measure, preference, feature or column that a rule on outliers names."""
        measure = self.settings.measures.get(rule.of)
        if measure and measure.kind == "binary" and rule.drop == "trials":
            raise InputError(
                f"[[outliers]]: {quote(rule.of)} is binary, so the rule would remove every trial with one of its "
                'answers. To judge people by their share, add drop = "people".'
            )
        scores = scored.scores(rule.of)
        if scores is not None:
            return scores
        feature = scored.features.get(rule.of)
        if feature:
            if feature.levels:
                raise InputError(f"[[outliers]]: {quote(rule.of)} is categorical. Use [filter] or [subgroup].")
            return feature.values
        entries = scored.entries
        table = entries.layout.table_at(entries.index)
        return numbers_in(table, entries.cells(rule.of), self.settings.responses, "A rule on outliers needs numbers.")

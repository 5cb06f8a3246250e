"""The analyses of the latest study, kept so that its claims and its summary share them."""

from functools import lru_cache, partial

import analysis

_kept = lru_cache(maxsize=1)

choices = _kept(analysis.choices)
contrasts = _kept(analysis.contrasts)
correlations = _kept(analysis.correlations)
hypotheses = _kept(analysis.hypotheses)
impact = _kept(partial(analysis.impact, jobs=1))
participants = _kept(analysis.participants)
paths = _kept(analysis.paths)
quadratic = _kept(analysis.quadratic)

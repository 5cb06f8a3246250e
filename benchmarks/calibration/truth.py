"""What the opening summary may rightly claim in a study that lacks its design's effect."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Truth:
    topics: tuple[str, ...] = ()  # in which every claim is true
    also: Callable[[str, list[str]], bool] = lambda topic, names: False  # by the topic and the names in the test

    def allows(self, topic: str, names: list[str]) -> bool:
        return topic in self.topics or self.also(topic, names)


NOTHING = Truth()
DIFFERENCES = Truth(("contrasts", "effects"))
STRAIGHT_RELATIONS = Truth(("correlations", "paths", "impact"))
CURVED_RELATIONS = Truth(STRAIGHT_RELATIONS.topics, lambda topic, names: topic == "quadratic")
BUT_NOISE = Truth(("correlations", "paths"), lambda topic, names: topic == "impact" and "noise" not in names[-1])

"""What is calibrated: a simulator, the claims that are counted, and what is true all the same."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from calibration.claims import Claim
from calibration.truth import NOTHING, Truth


@dataclass(frozen=True)
class Design:
    name: str
    sizes: tuple[int, ...]
    simulate: Callable  # a study in which the claims are false
    effect: Mapping[str, object]  # its arguments for a study in which they are true
    claims: tuple[Claim, ...]
    truth: Truth = NOTHING  # what the summary may claim without that effect
    # The power of a reference method with this effect, by size and claim, where it was measured.
    reference_power: Mapping[tuple[int, Claim], float] = field(default_factory=dict)

"""How a simulated operator's habits shift as they learn that a copilot saves their misses.

The figures are a guess at people, made before any copilot was measured against them. They are not
to be changed to improve a result.
"""

from collections.abc import Iterable

from surrogate.simulated.habits import Habits, between

SUFFIX = "_leaning"  # of a family whose members over-rely as far as they ever will

_GAINED = 0.1  # share of the trust still missing that one assisted success earns
_LOST = 0.3  # share of their trust that one failure costs: it goes faster than it comes
_IN_THE_END = {  # factors on their habits
    "misjudgement": 1.5,  # They glance where they used to look,
    "tilt_error": 1.5,
    "tolerance": 2.0,  # go ahead from further off,
    "speed": 1.25,  # hurry,
    "insert_speed": 1.4,
    "patience": 3.0,  # and press on in a jam, where they used to lift
    "wiggle": 0.5,  # or search.
}


def reliance_after(succeeded: Iterable[bool], reliance: float = 0.0) -> float:
    """Return how far someone over-relies, from 0 to 1, after these outcomes of assisted trials."""
    for success in succeeded:
        reliance += _GAINED * (1 - reliance) if success else -_LOST * reliance
    return reliance


def over_reliant(habits: Habits, reliance: float = 1.0) -> Habits:
    """Return the habits of an operator who over-relies on a copilot that far."""
    return between(habits, habits.scaled(_IN_THE_END), reliance)

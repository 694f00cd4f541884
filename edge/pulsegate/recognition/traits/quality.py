"""A sample's quality as its worst flaw."""

from collections.abc import Mapping

from pulsegate.errors import PoorSampleError

_HOPELESS = 0.15


def worst_flaw(merits: Mapping[str, float]) -> tuple[float, str]:
    """Merits are by the hint that would raise each; 1 is good. Raises if one is hopeless."""
    hint = min(merits, key=lambda flaw: merits[flaw])
    if not merits[hint] >= _HOPELESS:
        raise PoorSampleError(hint)
    return min(float(merits[hint]), 1), hint

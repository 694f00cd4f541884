"""A person with no finger or no eye to give. No rule is loosened: their heartbeat does more."""

from collections.abc import Container

from pulsegate.errors import InputError
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.records import Person

WAIVABLE = ("fingerprint", "sclera")
ECG_DAYS = 3
# Denied attempts and all attempts, on later days than the one recording, from docs/accuracy.md.
_MEASURED = (25, 43)


def check_waiver(trait: str, settings: Settings, held: Container[str]) -> None:
    if trait not in WAIVABLE or not {"ecg", trait} <= set(settings.traits):
        raise InputError("only a finger or an eye can be waived, and only where the ECG identifies")
    if trait in held:
        raise InputError(f"a {trait} is already enrolled, so it cannot be waived")


def waiver_outlook(store: Store, person: Person) -> dict[str, object]:
    days, (denied, attempts) = len(set(store.directory.sample_days(person, "ecg"))), _MEASURED
    advice = (
        f"With one day's ECG, expect about {denied / attempts:.0%} of attempts on later days to end"
        f' in "try again" ({denied} of {attempts} in tests; more days are unmeasured).'
    )
    if days < ECG_DAYS:
        advice += f" Enrol the ECG again on {ECG_DAYS - days} more days, and offer a card as well."
    return {"ecg_days": days, "ecg_days_wanted": ECG_DAYS, "advice": advice}

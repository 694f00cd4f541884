"""Makes the policy's request out of an attempt, however that ended."""

from collections.abc import Callable
from dataclasses import replace

from pulsegate.access.case import Request
from pulsegate.errors import CancelledError, PulsegateError
from pulsegate.recognition.attempt import Attempt
from pulsegate.recognition.match import Match


def recognise(request: Request, attempt: Attempt, find_match: Callable[[], Match]) -> Request:
    """The request, with what the attempt found. Any error is a fault, and so denies."""
    request = replace(request, assurance=attempt.assurance)
    try:
        request = replace(request, match=find_match())
    except CancelledError:
        live = attempt.heartbeat.verdict.live
        request = replace(request, match=Match(live=live), cancelled=True)
    except PulsegateError as fault:
        request = replace(request, fault=str(fault))
    try:
        return _with_findings(request, attempt)
    except PulsegateError as fault:
        return replace(request, fault=str(fault))


def _with_findings(request: Request, attempt: Attempt) -> Request:
    """The request, with the suspects, duress and unusable records that the attempt found.

    A match does not wait for the comparisons that would find other suspects.
    """
    matched = request.match.person
    suspects = {matched} if matched else attempt.suspects()
    under_duress = attempt.under_duress(suspects)
    if matched:
        attempt.gallery.is_usable(matched)  # This adds them to `unusable` if they are not.
    return replace(
        request,
        suspects=frozenset(suspects),
        under_duress=frozenset(under_duress),
        lacks_only_the_heart=None if matched else attempt.lacks_only_the_heart(),
        mixed=frozenset(() if matched else attempt.mixed_people()),
        pin_guess=attempt.pin_guess,
        may_offer_pin=request.may_offer_pin and attempt.takes_a_pin,
        unusable=frozenset(attempt.gallery.unusable),
    )

"""Every message that the kiosk can show, in English, by the code under which it is translated."""

from pulsegate import prompts
from pulsegate.access.decision import Outcome, Reason
from pulsegate.recognition.traits.catalogue import TRAITS


def reason_code(reason: Reason) -> str:
    return f"reason_{reason.code}"


def _is_told(reason: Reason) -> bool:
    """A visitor is never told why a match failed, nor the cause of a fault."""
    is_kept_back = reason.outcome in (Outcome.NO_MATCH, Outcome.FAULT)
    return bool(reason.text) and not is_kept_back and "{}" not in reason.text


def _catalogue() -> dict[str, str]:
    of_traits = [
        prompt for trait in TRAITS.values() for prompt in (trait.prompt, *trait.enrolment_prompts)
    ]
    asked = [*of_traits, *prompts.PUBLIC, *prompts.HINTS.values()]
    reasons = {
        reason_code(reason): reason.text[0].upper() + reason.text[1:]
        for reason in filter(_is_told, Reason)
    }
    return prompts.SCREEN_WORDS | {prompt.code: prompt.text for prompt in asked} | reasons


MESSAGES = _catalogue()

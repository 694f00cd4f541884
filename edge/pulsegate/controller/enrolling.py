"""An enrolment at the door's own sensors, which ends with a fresh attempt."""

from collections.abc import Sequence
from contextlib import suppress

from pulsegate.controller.capture import Capture
from pulsegate.controller.guide import Guide
from pulsegate.controller.guided_enrolment import GuidedEnrolment
from pulsegate.controller.panel import how_to_start
from pulsegate.controller.service import Controller
from pulsegate.errors import CancelledError, DeviceError, InputError
from pulsegate.operations.attempt import Attempt
from pulsegate.operations.enrolment import Enrolment
from pulsegate.store.records import DURESS, Person

_CHECKS = 2


def enrol(
    controller: Controller,
    name: str,
    guide: Guide,
    only: Sequence[str] = (),
    waived: str | None = None,
) -> dict[str, object]:
    """`only` names the traits to add to someone who is enrolled."""
    if unused := set(only) - {*controller.settings.traits, DURESS}:
        raise InputError(f"this door takes no {unused.pop()}")
    with controller.borrowed(guide):
        enrolment = Enrolment(controller.recogniser, name, guide.source, waived)
        if only and not enrolment.held:
            raise InputError("a new person needs a sample of each trait")
        guided = GuidedEnrolment(controller.sensors, enrolment, guide, controller.pace)
        guided.run(only or enrolment.needed)
        report = enrolment.commit(is_addition=bool(only))
        if not only:
            report["verified"] = verified = _passes_afresh(controller, enrolment.person, guide)
            outcome = "passed" if verified else "failed"
            controller.recogniser.store.log(
                "enrolment checked", enrolment.person, guide.source, outcome
            )
        return report


def _passes_afresh(controller: Controller, person: Person, guide: Guide) -> bool:
    """It opens nothing and counts against nobody. If it is cut short, they are enrolled still."""
    recogniser, sensors, guide.step = controller.recogniser, controller.sensors, "check"
    with suppress(CancelledError, DeviceError):
        for _ in range(_CHECKS):
            guide.prompt("Let go of everything")
            guide.wait_for(lambda: not sensors.touched())
            guide.prompt(f"To check: {how_to_start(controller.settings).lower()}")
            if not guide.wait_for(sensors.newly_touched):
                break
            with Capture(recogniser, sensors, guide, controller.pace) as capture:
                if capture.decide(Attempt(recogniser, recogniser.roster(), person)).granted:
                    return True
    return False

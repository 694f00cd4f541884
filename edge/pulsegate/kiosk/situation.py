"""Reads from a running door what its screen must know."""

from pulsegate.access.admission import door_state, local_time
from pulsegate.access.door_rules import Credentials
from pulsegate.access.rights import closure, credentials_asked
from pulsegate.controller.assembly import Controller
from pulsegate.controller.panel import traits_to_start
from pulsegate.kiosk.screen import Situation


def situation_of(controller: Controller) -> Situation:
    store, settings = controller.store, controller.settings
    door = door_state(store, settings)
    asked = credentials_asked(door.rules, local_time(store, settings))
    # During a job the lock's own flag is not kept up, so the sensors are asked too.
    is_out_of_order = controller.lock.out_of_order or any(controller.sensors.faults.values())
    first = traits_to_start(settings)
    return Situation(
        first,
        tuple(trait for trait in settings.traits if trait not in first),
        is_out_of_order=is_out_of_order,
        is_closed=closure(door) is not None and not door.in_staged_trial,
        lockout_seconds=0 if door.in_staged_trial else door.wait_seconds,
        needs_card=asked in (Credentials.CARD_AND_PIN, Credentials.CARD_AND_BIOMETRICS),
    )

"""The state of a running door. What was commanded and what is sensed are told apart."""

from pulsegate.access.cards import card_text
from pulsegate.admin.status import stored_status
from pulsegate.controller.assembly import Controller


def whole_status(controller: Controller) -> dict[str, object]:
    return stored_status(controller.store, controller.settings) | live_status(controller)


def live_status(controller: Controller) -> dict[str, object]:
    settings, inputs = controller.settings, controller.lock.door.inputs
    faults = dict(controller.health.faults)

    def sensed(pin: int, name: str) -> bool | None:
        return bool(getattr(inputs, name)) if pin and inputs else None

    unknown = controller.cards.last_unknown_card
    lock = "released" if controller.lock.released else "locked"
    return {
        "running": True,
        "simulated": controller.store.audit.simulated,
        "lock": None if settings.lock.kind == "none" else lock,
        "stands_unlocked": controller.open_hours.stands_open,
        "last_unknown_card": None if unknown is None else card_text(unknown),
        "door_open": sensed(settings.inputs.contact, "opened"),
        "fire": sensed(settings.inputs.fire, "fire"),
        "tamper": sensed(settings.inputs.tamper, "tamper"),
        "reader": controller.sensors.reader.description,
        "reader_is_slow": controller.sensors.reader.is_slow,
        "sensors": {part: faults.pop(part, "ok") for part in controller.sensors.faults},
        "sensors_busy": controller.jobs.current is not None,
        "faults": faults,
    }

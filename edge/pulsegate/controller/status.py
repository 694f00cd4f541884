"""The state of a running door. What was commanded and what is sensed are told apart."""

from pulsegate.controller.service import Controller
from pulsegate.operations.status import stored_status
from pulsegate.store.database import Store


def whole_status(controller: Controller, store: Store) -> dict[str, object]:
    return stored_status(store, controller.settings) | live_status(controller)


def live_status(controller: Controller) -> dict[str, object]:
    settings, inputs = controller.settings, controller.lock.door.inputs
    faults = dict(controller.health.faults)

    def sensed(pin: int, name: str) -> bool | None:
        return bool(getattr(inputs, name)) if pin and inputs else None

    has_lock = settings.lock.kind != "none"
    return {
        "running": True,
        "lock": ("released" if controller.lock.released else "locked") if has_lock else None,
        "door_open": sensed(settings.inputs.contact, "opened"),
        "fire": sensed(settings.inputs.fire, "fire"),
        "tamper": sensed(settings.inputs.tamper, "tamper"),
        "sensors": {part: faults.pop(part, "ok") for part in controller.sensors.faults},
        "sensors_busy": controller.borrower is not None,
        "faults": faults,
    }

"""How a command gets at the devices: through the running controller, or by taking them itself."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from pulsegate.cli.common import home, tell
from pulsegate.errors import InputError

if TYPE_CHECKING:
    from pulsegate.controller.service import Controller
    from pulsegate.home import Home


def ask_controller(**request: Any) -> dict[str, Any] | None:
    """None if none is running."""
    from pulsegate.controller.requests import Request, ask_service

    return ask_service(home().socket, Request(**request), tell)


def on_sensors(mode: str | None = None, **request: Any) -> dict[str, Any]:
    if mode and mode != home().settings.mode:
        raise InputError("the sensors serve the mode in the settings; --mode is for files")
    if (result := ask_controller(**request)) is not None:
        return result
    from pulsegate.controller.requests import Request
    from pulsegate.controller.server import answer

    with real_controller(home()) as controller:
        if request["action"] != "unlock":
            controller.sensors.check()
        result = answer(controller, Request(**request), tell)
        controller.lock.wait_until_locked()
    return result


@contextmanager
def real_controller(door: "Home") -> Iterator["Controller"]:
    from pulsegate.controller.relock_guard import guarded
    from pulsegate.controller.requests import sole_controller
    from pulsegate.devices.lock import gpio_module

    stop_on_signals()
    lock = door.settings.lock
    with ExitStack() as stack:
        stack.enter_context(sole_controller(door.folder))
        gpio = gpio_module() if door.settings.pins else None
        if lock.kind != "none":
            stack.enter_context(guarded(lock.pin, lock.released_when))
        # Importing takes seconds on a Pi, so it comes after all that can fail quickly.
        from pulsegate.controller.assembly import open_controller
        from pulsegate.devices.cameras import open_picamera2

        yield stack.enter_context(open_controller(door, gpio, open_picamera2))


def stop_on_signals() -> None:
    """A pin keeps its level when the process dies, so these must unwind and lock."""
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)

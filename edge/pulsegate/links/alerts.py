"""Runs a sender for one target of alerts, and shows its trouble as a fault of the door."""

import math
import socket

from pulsegate.alerts.delivery import deliver
from pulsegate.alerts.sender import Sender
from pulsegate.alerts.targets import Target
from pulsegate.alerts.wording import about_a_failed_store
from pulsegate.controller.assembly import Controller
from pulsegate.controller.health import DATABASE
from pulsegate.errors import StoreError

_POLL_SECONDS = 0.25
_WARNING_RETRY_SECONDS, _WARNING_REPEAT_SECONDS = 60, 6 * 3600
_STORE_PARTS = {DATABASE, "log"}  # While one of these has a fault, an alarm may not be stored.


class AlertLink:
    def __init__(self, target: Target) -> None:
        self.part, self._target = f"route to {target.label}", target
        self._warn_at = -math.inf  # by the uptime

    def __call__(self, controller: Controller) -> None:
        sender, is_started = Sender(controller.store, controller.settings, self._target), False
        while not controller.stopping.is_set():
            try:
                if not is_started:
                    sender.start()
                    is_started = True
                was_busy = sender.send_next()
                controller.health.report(self.part, sender.fault())
            except StoreError as fault:
                controller.health.report(self.part, f"alerts cannot be queued: {fault}")
                self._warn_without_the_store(controller)
                was_busy = False
            if _STORE_PARTS.intersection(dict(controller.health.faults)):
                self._warn_without_the_store(controller)
            if not was_busy:
                controller.stopping.wait(_POLL_SECONDS)

    def _warn_without_the_store(self, controller: Controller) -> None:
        """A full or damaged disk would otherwise silence the very alarm that tells of it."""
        uptime = controller.home.clock.read()[0].uptime
        if uptime < self._warn_at:
            return
        here = controller.settings.alerts.door_name or socket.gethostname()
        message = about_a_failed_store(here, controller.store.audit.simulated)
        was_told = deliver(self._target.url, message).may_have_arrived
        self._warn_at = uptime + (_WARNING_REPEAT_SECONDS if was_told else _WARNING_RETRY_SECONDS)

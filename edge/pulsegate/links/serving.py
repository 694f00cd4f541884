"""Starts the links that a controller's settings and store ask for."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial

from pulsegate.alerts.targets import register_targets, targets
from pulsegate.controller.assembly import Controller, worker
from pulsegate.errors import StoreError
from pulsegate.links.alerts import AlertLink
from pulsegate.links.home_assistant import HOME_ASSISTANT_LINK, serve_home_assistant
from pulsegate.site.service import SITE_LINK, serve_site

_RETRY_SECONDS = 2.0
Link = Callable[[Controller], None]


@contextmanager
def linked(controller: Controller) -> Iterator[None]:
    links: dict[str, Link] = {SITE_LINK: serve_site}
    if controller.settings.home_assistant.enabled:
        links[HOME_ASSISTANT_LINK] = serve_home_assistant
    links |= {link.part: link for link in map(AlertLink, targets(controller.settings))}
    with suppress(StoreError):  # A full disk must not keep the door down.
        register_targets(controller.store, controller.settings)
    with ExitStack() as stack:
        for part, link in links.items():
            stack.enter_context(worker(controller, part, partial(_keep_up, controller, part, link)))
        if controller.settings.osdp.port:
            from pulsegate.links.osdp_peripheral import OsdpPeripheral

            door = controller.lock.door
            peripheral = OsdpPeripheral(
                controller.settings.osdp, lambda: bool(door.inputs and door.inputs.tamper)
            )
            controller.doorway.access_panel = stack.enter_context(closing(peripheral))
        yield


def _keep_up(controller: Controller, part: str, link: Link, stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            link(controller)
        except Exception as fault:  # Nothing that comes from a network may stop the door.
            controller.health.report(part, f"the {part} failed: {fault}")
        stopping.wait(_RETRY_SECONDS)

"""Starts the links that a controller's settings and store ask for."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from pulsegate.controller.assembly import worker
from pulsegate.controller.service import Controller
from pulsegate.links.home_assistant import HOME_ASSISTANT_LINK, serve_home_assistant
from pulsegate.site.service import SITE_LINK, serve_site
from pulsegate.store.database import Store

_RETRY_SECONDS = 2.0


@contextmanager
def linked(controller: Controller) -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(
            worker(controller, partial(_keep_up, controller, SITE_LINK, serve_site))
        )
        if controller.settings.home_assistant.enabled:
            link = partial(_keep_up, controller, HOME_ASSISTANT_LINK, serve_home_assistant)
            stack.enter_context(worker(controller, link))
        if controller.settings.osdp.port:
            from pulsegate.links.osdp_reader import OsdpReader

            door = controller.lock.door
            reader = OsdpReader(
                controller.settings.osdp, lambda: bool(door.inputs and door.inputs.tamper)
            )
            controller.access_panel = stack.enter_context(closing(reader))
        yield


def _keep_up(
    controller: Controller, part: str, serve: Callable[[Controller, Store], None], store: Store
) -> None:
    while not controller.stopping.is_set():
        try:
            serve(controller, store)
        except Exception as fault:  # nothing that comes from a network may stop the door
            controller.health.report(store, part, f"the {part} failed: {fault}")
        controller.stopping.wait(_RETRY_SECONDS)

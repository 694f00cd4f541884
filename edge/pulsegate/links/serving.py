"""Starts the links that a controller's settings and store ask for."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from pulsegate.controller.assembly import worker
from pulsegate.controller.service import Controller
from pulsegate.links.fleet.service import serve_site
from pulsegate.links.home_assistant import serve_home_assistant


@contextmanager
def linked(controller: Controller) -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(worker(controller, partial(serve_site, controller)))
        if controller.settings.home_assistant.enabled:
            stack.enter_context(worker(controller, partial(serve_home_assistant, controller)))
        if controller.settings.osdp.port:
            from pulsegate.links.osdp_reader import OsdpReader

            door = controller.lock.door
            reader = OsdpReader(
                controller.settings.osdp, lambda: bool(door.inputs and door.inputs.tamper)
            )
            controller.access_panel = stack.enter_context(closing(reader))
        yield

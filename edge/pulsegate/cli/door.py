"""Commands that run the controller."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import click

from pulsegate.cli.common import DENIED, home, json_option, say, tell

if TYPE_CHECKING:
    from pulsegate.controller.requests import Request
    from pulsegate.controller.service import Controller
    from pulsegate.home import Home


@click.command()
@json_option
def demo() -> None:
    """Play a few visitors to the real controller, on simulated devices."""
    from pulsegate.sim.demo import play_demo

    tell("Simulated devices and generated people. Enrolling Ada and Ben.")
    visitors = []
    for played in play_demo():
        lock = (
            "the door opened and locked again" if played.lock_levels else "the door stayed locked"
        )
        verdict = "ok" if played.as_expected else "WRONG"
        if not click.get_current_context().meta.get("json"):
            click.echo(f"{verdict:5} {played.visitor}\n      {played.decision.reason} ({lock})")
        facts = {"visitor": played.visitor, "lock": played.lock_levels, "ok": played.as_expected}
        visitors.append(facts | played.decision.report("sequential", "sensors"))
    right = sum(bool(visitor["ok"]) for visitor in visitors)
    summary = {"ok": right == len(visitors), "visitors": visitors}
    say(summary, f"{right} of {len(visitors)} visitors got the right outcome.")
    if not summary["ok"]:
        click.get_current_context().exit(DENIED)


@click.command()
def run() -> None:
    """Serve the door until stopped."""
    from pulsegate.controller.server import listening

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    door = home()
    with (
        suppress(KeyboardInterrupt),
        _real_controller(door) as controller,
        listening(door.socket, controller),
    ):
        logging.info("ready")
        controller.serve()


def on_sensors(request: "Request") -> dict[str, Any]:
    """Ask the running controller, or else take the devices for this one request."""
    from pulsegate.controller.requests import ask_service

    door = home()
    if (result := ask_service(door.socket, request, tell)) is not None:
        return result
    from pulsegate.controller.server import answer

    with _real_controller(door) as controller:
        result = answer(controller, request, tell)
        controller.lock.wait_until_locked()
    return result


@contextmanager
def _real_controller(door: "Home") -> Iterator["Controller"]:
    from pulsegate.controller.server import sole_controller
    from pulsegate.controller.service import open_controller
    from pulsegate.devices.camera import open_picamera2
    from pulsegate.devices.lock import gpio_module

    # A pin keeps its level when the process dies, so these must unwind and lock.
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    with (
        sole_controller(door.folder),
        open_controller(door, gpio_module(), open_picamera2) as controller,
    ):
        yield controller

"""Commands that run the controller."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

import click

from pulsegate.cli.common import DENIED, home, json_option, say, tell
from pulsegate.cli.devices import real_controller, stop_on_signals
from pulsegate.errors import InputError, PulsegateError
from pulsegate.recognition.fusion.modes import MODE_TRAITS

if TYPE_CHECKING:
    from pulsegate.controller.service import Controller


@click.command()
@click.option("--mode", type=click.Choice(list(MODE_TRAITS)), default="sequential")
@click.option(
    "--speed", type=click.FloatRange(0.5, 4), default=2, help="Of the simulated devices (2)."
)
@click.option("--serve", is_flag=True, help="Leave it running, with its pages.")
@click.option("--port", type=click.IntRange(0, 65_535), default=8080, help="For --serve (8080).")
@json_option
def demo(mode: str, speed: float, serve: bool, port: int) -> None:
    """Play a few visitors to the real controller, on simulated devices."""
    from pulsegate.settings import Settings
    from pulsegate.sim.demo import play_demo

    settings = Settings.model_validate({"mode": mode})
    if serve:
        _serve_demo(port, speed, settings.mode)
        return
    tell("Simulated devices and generated people. Enrolling Ada and Ben.")
    visitors = []
    for played in play_demo(settings.mode, speed):
        lock = (
            "the door opened and locked again" if played.lock_levels else "the door stayed locked"
        )
        verdict = "ok" if played.as_expected else "WRONG"
        if not click.get_current_context().meta.get("json"):
            click.echo(f"{verdict:5} {played.visitor}\n      {played.decision.reason} ({lock})")
        facts = {"visitor": played.visitor, "lock": played.lock_levels, "ok": played.as_expected}
        visitors.append(facts | played.decision.report(settings, "sensors"))
    right = sum(bool(visitor["ok"]) for visitor in visitors)
    summary = {"ok": right == len(visitors), "visitors": visitors}
    say(summary, f"{right} of {len(visitors)} visitors got the right outcome.")
    if not summary["ok"]:
        click.get_current_context().exit(DENIED)


def _serve_demo(port: int, speed: float, mode: str) -> None:
    from pulsegate.sim.showroom import open_showroom

    stop_on_signals()
    with suppress(KeyboardInterrupt), open_showroom(port, speed, mode) as showroom:
        say(
            {"url": showroom.url, "setup_code": showroom.setup_code},
            "Simulated devices and generated people; nothing is kept. Ctrl-C stops it.\n"
            f"Choose a password at {showroom.url}/set-up?code={showroom.setup_code}\n"
            f"The visitor's screen is {showroom.url}/kiosk",
        )
        showroom.stage.controller.stopping.wait()


@click.command()
@click.option("--keep-going", is_flag=True, help="Start even if a sensor does not work yet.")
def run(keep_going: bool) -> None:
    """Serve the door until stopped."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    door = home()
    with suppress(KeyboardInterrupt), real_controller(door) as controller:
        from pulsegate.controller.assembly import in_service
        from pulsegate.controller.server import listening
        from pulsegate.controller.systemd import notify
        from pulsegate.links.serving import linked

        if not keep_going:
            controller.sensors.check()
        with (
            _pages(controller),
            in_service(controller),
            listening(door.socket, controller),
            linked(controller),
            suppress(KeyboardInterrupt),
        ):
            logging.info("ready")
            notify("READY=1")
            controller.serve()
            raise PulsegateError("a part of the controller failed")


@contextmanager
def _pages(controller: "Controller") -> Iterator[None]:
    """The door works without them."""
    with ExitStack() as stack:
        if port := controller.settings.web.port:
            from pulsegate.web.server import serving
            from pulsegate.web.site import Site

            try:
                stack.enter_context(serving(Site(controller), port))
            except InputError as fault:
                controller.health.report(controller.recogniser.store, "pages", str(fault))
        yield


@click.command()
def relock() -> None:
    """Drive the lock's pin to locked, as the service does after it ends."""
    from pulsegate.devices.lock import LockPin, gpio_module

    if (lock := home().settings.lock).kind != "none":
        LockPin(lock.pin, gpio_module(), lock.released_when)

"""The controller's side of its Unix socket."""

import json
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from pydantic import ValidationError

from pulsegate.admin.doctor.sensors import examine_sensors
from pulsegate.controller.enrolling import enrol
from pulsegate.controller.guide import Guide
from pulsegate.controller.requests import Request, short_address
from pulsegate.controller.service import Controller
from pulsegate.controller.status import live_status
from pulsegate.errors import CancelledError, PulsegateError
from pulsegate.operations.decision import Decision, Outcome
from pulsegate.sources import COMMAND_LINE, SENSORS

_MAX_REQUEST = 4096


def answer(
    controller: Controller, request: Request, prompt: Callable[[str], None]
) -> dict[str, object]:
    store, guide = controller.recogniser.store, Guide(prompt, cancelled=controller.stopping)
    match request.action:
        case "enrol":
            return enrol(controller, request.name or "", guide, request.only, request.waived)
        case "unlock":
            controller.unlock(COMMAND_LINE)
            return {"unlocked_for": controller.settings.lock.open_seconds}
        case "status":
            return live_status(controller)
        case "examine":
            with controller.borrowed(guide):
                found = examine_sensors(
                    controller.sensors, controller.settings, request.fast_reader
                )
                return {"findings": [asdict(finding) for finding in found]}
    claim = None if request.name is None else store.person(request.name)
    if not (decision := controller.attempt(claim, guide)):
        decision = Decision(Outcome.TRY_AGAIN, "nobody touched the sensors")
        store.log(decision.outcome, claim, SENSORS, decision.detail)
    return decision.report(controller.settings, SENSORS)


@contextmanager
def listening(path: Path, controller: Controller) -> Iterator[None]:
    class Handler(socketserver.StreamRequestHandler):
        timeout = 10

        def handle(self) -> None:
            with suppress(OSError):
                try:
                    request = Request.model_validate_json(self.rfile.readline(_MAX_REQUEST))
                    self.send(result=answer(controller, request, self.prompt))
                except ValidationError:
                    self.send(error="not a request")
                except PulsegateError as error:
                    self.send(error=str(error))

        def prompt(self, text: str) -> None:
            try:
                self.send(prompt=text)
            except OSError as error:
                raise CancelledError("the command that asked has gone") from error

        def send(self, **reply: object) -> None:
            self.wfile.write(json.dumps(reply).encode() + b"\n")

    path.unlink(missing_ok=True)
    with short_address(path) as address:
        server = socketserver.ThreadingUnixStreamServer(address, Handler, bind_and_activate=False)
        server.server_bind()
    path.chmod(0o600)
    server.daemon_threads = True
    server.server_activate()
    threading.Thread(target=server.serve_forever, args=[1], name="socket", daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
        path.unlink(missing_ok=True)

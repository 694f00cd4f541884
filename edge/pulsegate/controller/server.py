"""The controller's side of its Unix socket."""

import fcntl
import json
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from pulsegate.controller.guided_enrolment import Prompt
from pulsegate.controller.requests import Request, short_address
from pulsegate.controller.service import Controller
from pulsegate.errors import DeviceError, PulsegateError

_MAX_REQUEST = 4096


def answer(controller: Controller, request: Request, prompt: Prompt) -> dict[str, object]:
    if request.action == "enrol":
        return controller.enrol(request.name or "", prompt)
    return controller.attempt(request.name, prompt)


@contextmanager
def sole_controller(folder: Path) -> Iterator[None]:
    """A second controller must not so much as touch the first one's lock pin."""
    with (folder / "controller.lock").open("w") as claim:
        try:
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise DeviceError(f"a controller is already running on {folder}") from error
        yield


@contextmanager
def listening(path: Path, controller: Controller) -> Iterator[None]:
    class Handler(socketserver.StreamRequestHandler):
        timeout = 10

        def handle(self) -> None:
            # A client that has gone makes the next prompt fail, which ends its request.
            with suppress(OSError):
                try:
                    request = Request.model_validate_json(self.rfile.readline(_MAX_REQUEST))
                    self.send(
                        result=answer(controller, request, lambda text: self.send(prompt=text))
                    )
                except ValidationError:
                    self.send(error="not a request")
                except PulsegateError as error:
                    self.send(error=str(error))

        def send(self, **reply: object) -> None:
            self.wfile.write(json.dumps(reply).encode() + b"\n")

    path.unlink(missing_ok=True)
    with short_address(path) as address:
        server = socketserver.ThreadingUnixStreamServer(address, Handler, bind_and_activate=False)
        server.server_bind()
    path.chmod(0o600)
    server.daemon_threads = True
    server.server_activate()
    threading.Thread(target=server.serve_forever, name="socket", daemon=True).start()
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
        path.unlink(missing_ok=True)

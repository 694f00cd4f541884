"""The controller's side of its Unix socket."""

import json
import logging
import queue
import select
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pulsegate.access.decision import Decision, Reason
from pulsegate.admin.doctor.sample_files import capture_job
from pulsegate.admin.doctor.service import examination_job
from pulsegate.admin.fitting import sensor_search_job
from pulsegate.door.handle import DoorHandle
from pulsegate.door.health import cause_of
from pulsegate.door.jobs import Job
from pulsegate.door.verifying import Verification
from pulsegate.errors import CancelledError, InputError, PulsegateError
from pulsegate.events import SENSORS, Origin
from pulsegate.links.control_client import Command, short_address
from pulsegate.people.application import Application
from pulsegate.people.identity import find_person
from pulsegate.prompts import Prompt
from pulsegate.settings import Settings
from pulsegate.site.commands import lock_down
from pulsegate.store.database import Store

_log = logging.getLogger(__name__)
_MAX_REQUEST_BYTES = 32_768
_BACKLOG = 128  # A client that finds the backlog full is refused at once.
_POLL_SECONDS = 0.1
_STOP_SECONDS = 0.25  # between the listener's looks at whether it should stop

Result = dict[str, Any]
Visitor = Callable[[Command], Result]


def answer(
    door: DoorHandle, store: Store, command: Command, finish: Callable[[Job], None]
) -> Result:
    """Carries out one command.

    `finish` has the thread that owns the sensors do a job, and returns when it has ended.
    """
    if command.action == "status":
        return door.status()
    if command.action == "unlock":
        door.unlock(command.origin, command.hold_seconds)
        return {"unlocked_for": command.hold_seconds or door.settings.lock.open_seconds}
    if command.action == "lock":
        return {"is_stored": door.relock(command.origin)}
    if command.action == "lockdown":
        ordered = lock_down(store, True, command.origin, command.doors, 0, shut_door=door.shut)
        return asdict(ordered)
    if command.action == "visit":
        raise InputError("this is a real door; only `pulsegate run --simulate` takes a visit")
    job = _job_for(door, store, command)
    finish(job)
    if job.state == "timed_out":
        return _nobody_came(store, door.settings, command, job.origin)
    if job.result is None:
        raise InputError(job.error) if job.error else CancelledError("cancelled")
    return job.result


def _job_for(door: DoorHandle, store: Store, command: Command) -> Job:
    if command.action == "enrol":
        application = Application(
            name=command.name or "",
            consent=command.consent,
            origin=command.origin,
            waived=command.waived,
            badge=command.badge,
            groups=command.groups,
            is_new=command.is_new,
            is_vouched_for=command.is_vouched_for,
            pin=command.pin,
        )
        return door.enrolment_job(application, command.only)
    if command.action == "examine":
        return examination_job(door, command.origin, command.fast_reader, command.device)
    if command.action == "capture":
        return capture_job(door, store, command.origin)
    if command.action == "find_sensors":
        return sensor_search_job(door, command.origin)
    claim = "" if command.name is None else find_person(store.people, command.name).id
    origin = Origin(SENSORS.source, command.origin.actor)
    return door.verification_job(Verification(origin, claim, command.pin))


def _nobody_came(store: Store, settings: Settings, command: Command, origin: Origin) -> Result:
    decision = Decision(Reason.NO_TOUCH)
    claim = None if command.name is None else find_person(store.people, command.name)
    store.log(decision.outcome, claim, origin, decision.detail, reason_code=decision.cause.code)
    return decision.report(settings.mode, settings.liveness_gate, SENSORS.source)


@contextmanager
def listening(
    path: Path, door: DoorHandle, store: Store, visitor: Visitor | None = None
) -> Iterator[None]:
    """Serves the control socket during the block. Only a simulated door has a `visitor`."""

    class Handler(socketserver.StreamRequestHandler):
        timeout = 10

        def handle(self) -> None:
            """Every error gets an answer, as silence tells a client that the service stopped."""
            with suppress(OSError):  # The client has gone.
                try:
                    self.send(result=self.carry_out(self.read_command()))
                except Exception as error:
                    if not isinstance(error, PulsegateError | OSError):
                        _log.exception("unexpected error in a command")
                    self.send(error=cause_of(error))

        def read_command(self) -> Command:
            try:
                return Command.model_validate_json(self.rfile.readline(_MAX_REQUEST_BYTES))
            except ValidationError as error:
                raise InputError("not a request") from error

        def carry_out(self, command: Command) -> Result:
            if visitor and command.action == "visit":
                return visitor(command)
            return answer(door, store, command, self.follow)

        def follow(self, job: Job) -> None:
            """The sensors never wait for the client, and a client that goes cancels its job."""
            said: queue.Queue[Prompt] = queue.Queue()
            job.guide.prompt = said.put
            door.jobs.submit(job, behind_a_visitor=True)
            try:
                while not (job.ended.is_set() and said.empty()) and not self.is_over():
                    with suppress(queue.Empty):
                        self.send(prompt=said.get(timeout=_POLL_SECONDS).text)
            finally:
                door.jobs.forget(job)
                door.jobs.cancel(job)

        def is_over(self) -> bool:
            """A client sends nothing after its command, so anything to read is its end."""
            return door.stopping.is_set() or any(select.select([self.connection], [], [], 0))

        def send(self, **reply: object) -> None:
            self.wfile.write(json.dumps(reply).encode() + b"\n")

    path.unlink(missing_ok=True)
    with short_address(path) as address:
        server = socketserver.ThreadingUnixStreamServer(address, Handler, bind_and_activate=False)
        server.server_bind()
    path.chmod(0o600)
    server.daemon_threads, server.request_queue_size = True, _BACKLOG
    server.server_activate()
    threading.Thread(
        target=server.serve_forever, args=[_STOP_SECONDS], name="socket", daemon=True
    ).start()
    try:
        yield
    finally:
        server.shutdown()
        server.server_close()
        path.unlink(missing_ok=True)

"""Requests for the sensors that run in the background, one at a time, and can be followed."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from pulsegate.controller.attestation import attest
from pulsegate.controller.enrolling import enrol
from pulsegate.controller.guide import Guide
from pulsegate.controller.service import Controller
from pulsegate.errors import BusyError, CancelledError, NotFoundError, PulsegateError
from pulsegate.sources import SENSORS
from pulsegate.store.records import Person, tidy_name

_log = logging.getLogger(__name__)
State = Literal["running", "done", "cancelled", "timed_out", "busy", "failed"]
KEPT_SECONDS = 300
_MOST_KEPT = 200


@dataclass
class Errand:
    kind: Literal["verification", "enrolment"]
    owner: str
    guide: Guide
    name: str = ""  # of the person being enrolled
    id: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    state: State = "running"
    prompt: str = "Waiting for the sensors"
    result: dict[str, Any] | None = None
    error: str | None = None
    ended_at: float | None = None


class Errands:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._kept: dict[str, Errand] = {}
        self._turn = threading.Lock()
        self._thread: threading.Thread | None = None
        self.current: Errand | None = None
        self.listeners: list[Callable[[Errand], None]] = []  # of each new prompt

    def verify(
        self, owner: str, claim: str, seconds: float, nonce: str | None, opens: bool
    ) -> Errand:
        """`claim` is a badge or a name. With a nonce the result is signed."""
        errand = Errand("verification", owner, Guide(source=owner, patience=seconds))
        return self._start(errand, partial(self._verify, errand.guide, claim, nonce, opens))

    def enrol(self, owner: str, name: str, only: Sequence[str], waived: str | None) -> Errand:
        errand = Errand("enrolment", owner, Guide(source=owner), tidy_name(name))
        return self._start(
            errand, partial(enrol, self._controller, name, errand.guide, only, waived)
        )

    def find(self, kind: str, owner: str, errand_id: str) -> Errand:
        errand = self._kept.get(errand_id)
        if not errand or (errand.kind, errand.owner) != (kind, owner) or _is_stale(errand):
            raise NotFoundError(f"no such {kind}; one is forgotten {KEPT_SECONDS} s after it ends")
        return errand

    def cancel(self, errand: Errand) -> None:
        """Waits a moment for it to end. One that has ended keeps its result."""
        errand.guide.cancelled.set()
        if self.current is errand and self._thread:
            self._thread.join(2)

    def close(self) -> None:
        if errand := self.current:
            self.cancel(errand)

    def _start(self, errand: Errand, work: Callable[[], dict[str, Any] | None]) -> Errand:
        errand.guide.prompt = partial(self._prompt, errand)
        with self._turn:
            if self.current or self._controller.borrower:
                raise BusyError("the sensors are busy")
            recent = [each for each in self._kept.values() if not _is_stale(each)][-_MOST_KEPT:]
            self._kept, self.current = {each.id: each for each in (*recent, errand)}, errand
            self._thread = threading.Thread(None, self._run, "errand", (errand, work), daemon=True)
            self._thread.start()
        return errand

    def _prompt(self, errand: Errand, text: str) -> None:
        errand.prompt = text
        for listener in self.listeners:
            listener(errand)

    def _run(self, errand: Errand, work: Callable[[], dict[str, Any] | None]) -> None:
        state: State = "failed"
        try:
            errand.result = work()
            state = "done" if errand.result else "timed_out"
        except CancelledError:
            state = "cancelled"
        except PulsegateError as error:
            state, errand.error = "busy" if isinstance(error, BusyError) else state, str(error)
        except Exception as error:
            _log.exception("unexpected error in %s", errand.kind)
            errand.error = f"unexpected {type(error).__name__}"
        errand.guide.preview, errand.ended_at = None, time.monotonic()
        self._prompt(errand, "")
        self.current, errand.state = None, state

    def _verify(
        self, guide: Guide, claim: str, nonce: str | None, opens: bool
    ) -> dict[str, Any] | None:
        controller = self._controller
        store, person = controller.recogniser.store, None
        if claim:
            # An unknown ID is tried like any other, so that nobody can list the roster by asking.
            known = store.directory.by_badge(claim) or store.directory.by_name(claim)
            person = known or Person.new("nobody")
        if not (decision := controller.attempt(person, guide, opens)):
            return None
        if not decision.granted:
            guide.pause(0)  # it may have been denied by being cancelled
        result = decision.report(controller.settings, SENSORS)
        if nonce is not None:
            now, who = store.time.now(), decision.person
            result |= {
                "nonce": nonce,
                "claim": claim or None,
                "person_id": who and who.id,
                "badge": who and store.directory.entry(who.id).terms.badge,
                "at": now.stamp,
                "clock_trusted": now.trusted,
                "simulated": controller.simulated,
            }
            result["signed"] = attest(store, result)
        return result


def _is_stale(errand: Errand) -> bool:
    return errand.ended_at is not None and time.monotonic() - errand.ended_at > KEPT_SECONDS

"""A job for one attempt at the sensors, as a person or as anyone."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from pulsegate.controller.attempts import Attempts
from pulsegate.controller.attestation import attest
from pulsegate.controller.guide import PATIENCE_SECONDS, Guide
from pulsegate.controller.jobs import Job
from pulsegate.errors import InputError
from pulsegate.events import SENSORS, Origin
from pulsegate.people.identity import typed_at_the_door
from pulsegate.people.pins import claim_of


@dataclass(frozen=True)
class Verification:
    origin: Origin
    claim: str = ""  # a badge, a name or an id; with none, anyone enrolled may pass
    pin: str = ""
    opens: bool = True
    nonce: str | None = None  # With one, the result is signed.
    patience: float = PATIENCE_SECONDS


def verification_job(attempts: Attempts, asked: Verification) -> Job:
    if asked.pin and not asked.claim:
        raise InputError("a PIN needs an ID with it")
    work = partial(_verify, attempts, asked)
    return Job("verification", asked.origin, work, Guide(patience=asked.patience))


def _verify(attempts: Attempts, asked: Verification, guide: Guide) -> dict[str, Any] | None:
    store, settings, claim = attempts.store, attempts.settings, None
    if asked.claim:
        claim = claim_of(store, typed_at_the_door(store, asked.claim), asked.pin)
    decision = attempts.on_next_touch(claim, guide, asked.origin, asked.opens)
    if not decision:
        return None
    if not decision.granted:
        guide.pause(0)  # It may have been denied by being cancelled.
    result = decision.report(settings.mode, settings.liveness_gate, SENSORS.source)
    if store.audit.simulated:
        result["simulated"] = True
    if asked.nonce is not None:
        now = store.time.now()
        result |= {
            "nonce": asked.nonce,
            "claim": asked.claim or None,
            "badge": decision.person.badge if decision.person else None,
            "at": now.stamp,
            "clock_trusted": now.trusted,
            "simulated": store.audit.simulated,
        }
        result["signed"] = attest(store, result)
    return result

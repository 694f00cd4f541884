"""A job for one attempt at the sensors, as a person or as anyone."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pulsegate.access.case import Request, Round, Way
from pulsegate.devices.sensors import Sensors
from pulsegate.door.attempts import Attempts
from pulsegate.door.attestation import attest
from pulsegate.door.jobs import PATIENCE_SECONDS, Guide, Job, JobGuide, JobNotice
from pulsegate.errors import DeviceError
from pulsegate.events import SENSORS, Origin
from pulsegate.people.doors import own_door
from pulsegate.people.identity import typed_at_the_door
from pulsegate.people.pins import claim_of
from pulsegate.people.schedules import local_time


@dataclass(frozen=True)
class Verification:
    origin: Origin
    claim: str = ""  # a badge, a name or an id; with none, anyone enrolled may pass
    pin: str = field(default="", repr=False)
    opens: bool = True
    nonce: str | None = None  # With one, the result is signed.
    patience: float = PATIENCE_SECONDS
    round: Round | None = None  # with none, it is the one that the door is serving
    context: object = None  # any JSON of the caller's, to be signed with the result
    language: str = ""  # for the kiosk's screen


def verification_job(attempts: Attempts, asked: Verification) -> Job:
    store = attempts.store
    now = local_time(store, attempts.settings)
    round_ = asked.round or store.rounds.served_at(own_door(store.site), now)
    stays_locked = attempts.settings.has_lock and not asked.opens
    notice = JobNotice(asked.claim, round_.name if round_ else "", asked.language, stays_locked)
    work = partial(_verify, attempts, asked, round_)
    return Job("verification", asked.origin, work, JobGuide(patience=asked.patience), notice)


def _verify(
    attempts: Attempts, asked: Verification, round_: Round | None, guide: Guide
) -> dict[str, Any] | None:
    store, settings, claim = attempts.store, attempts.settings, None
    _require_working(attempts.sensors)
    if asked.claim:
        claim = claim_of(store.people, typed_at_the_door(store.people, asked.claim), asked.pin)
    pin = "" if claim else asked.pin
    round_id = round_.id if round_ else ""
    request = Request(Way.SENSORS, asked.origin, asked.opens, claim, round_id=round_id)
    decision = attempts.on_next_touch(request, guide, pin)
    if not decision:
        return None
    if not decision.granted:
        guide.pause(0)  # It may have been denied by being cancelled.
    result = decision.report(settings.mode, settings.liveness_gate, SENSORS.source)
    result |= {"round": round_.name if round_ else None, "round_id": round_id or None}
    if store.audit.simulated:
        result["simulated"] = True
    if asked.nonce is not None:
        now = store.time.now()
        result |= {
            "nonce": asked.nonce,
            "context": asked.context,
            "claim": asked.claim or None,
            "badge": decision.person.badge if decision.person else None,
            "at": now.stamp,
            "clock_trusted": now.trusted,
            "simulated": store.audit.simulated,
        }
        result["signed"] = attest(store.sealer, result)
    return result


def _require_working(sensors: Sensors) -> None:
    """Nobody is invited to touch a sensor that is known to be dead."""
    if any(sensors.faults.values()) and not sensors.recheck():
        raise DeviceError(next(filter(None, sensors.faults.values())))

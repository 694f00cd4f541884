"""Asks a running kiosk for a verification, over its HTTP API."""

import json
import os
import secrets
import ssl
import time
from collections.abc import Callable
from contextlib import closing, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from pulsegate.door.attestation import checked_claims
from pulsegate.errors import (
    BusyError,
    CancelledError,
    DeviceError,
    InputError,
    NotFoundError,
    PulsegateError,
)
from pulsegate.library.results import Result

_POLL_SECONDS = 0.2
_REQUEST_SECONDS = 10
_ERRORS: dict[int, type[PulsegateError]] = {
    400: InputError,
    401: InputError,
    403: InputError,
    404: NotFoundError,
    409: BusyError,
}


class Kiosk:
    """A running door or kiosk. The token needs the scope `verify`.

    `public_key` is the device's, in PEM; without it the device is asked for it. `ca_file` vouches
    for the device's certificate, if the system's authorities do not. A grant from simulated
    sensors proves nothing, so it is an error unless this is a `rehearsal`.
    """

    def __init__(
        self,
        url: str,
        token: str,
        *,
        public_key: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        rehearsal: bool = False,
    ) -> None:
        self._is_rehearsal = rehearsal
        self._url, self._token, self._public_key = urlsplit(url), token.strip(), public_key
        if not (self._token.isascii() and self._token.isprintable()):
            raise InputError("that is not a token; `pulsegate token` makes one")
        self._tls = None
        if self._url.scheme == "https" and self._url.hostname:
            try:
                self._tls = ssl.create_default_context(cafile=ca_file)
            except OSError as error:
                raise InputError(f"cannot use the certificates in {ca_file}: {error}") from error
        elif self._url.scheme != "http" or not _is_loopback(self._url.hostname or ""):
            raise InputError("a kiosk's address starts with https://, unless it is this machine")

    def verify(
        self,
        claim: str | None = None,
        *,
        pin: str = "",
        round: str | None = None,
        context: object = None,
        language: str | None = None,
        open_door: bool = False,
        timeout_seconds: float = 20,
        on_prompt: Callable[[str], None] = lambda prompt: None,
    ) -> Result:
        """Waits for one attempt at the kiosk's sensors, and checks the signature of its result.

        `claim` is a badge, a name or an id; with none, anyone enrolled may pass. Raises BusyError
        if the sensors are in use, TimeoutError if nobody came, and CancelledError if the visitor
        turned it down.
        """
        self._public_key = self._public_key or self._call("GET", "/key")["pem"]
        asked = {
            "nonce": secrets.token_urlsafe(24),
            "claim": claim,
            "pin": pin,
            "round": round,
            "context": _as_json_gives_it(context),
            "language": language,
            "open_door": open_door,
            "timeout_seconds": timeout_seconds,
        }
        ended = self._follow(self._call("POST", "", asked), on_prompt)
        if ended["state"] == "timed_out":
            raise TimeoutError("nobody touched the sensors")
        if ended["state"] == "cancelled":
            raise CancelledError("the verification was cancelled")
        if ended["state"] != "done":
            raise DeviceError(ended["error"] or ended["state"])
        signed = ended["result"]["signed"]
        claims = checked_claims(signed, self._public_key)
        if not _answers(claims, asked):
            raise DeviceError("the kiosk's result answers another request")
        if claims["granted"] and claims["simulated"] and not self._is_rehearsal:
            raise DeviceError("the kiosk is simulated, so its grant counts only in a rehearsal")
        return Result.of(claims | {"signed": signed})

    def _follow(self, job: dict[str, Any], on_prompt: Callable[[str], None]) -> dict[str, Any]:
        """Polls a job until it ends, and passes on each new prompt.

        A program that stops leaves no request waiting for the next visitor.
        """
        path, said = f"/{job['id']}", ""
        try:
            while job["state"] == "running":
                if job["prompt"] and job["prompt"] != said:
                    said = job["prompt"]
                    on_prompt(said)
                time.sleep(_POLL_SECONDS)
                job = self._call("GET", path)
        except BaseException:
            with suppress(PulsegateError):
                self._call("DELETE", path)
            raise
        return job

    def _call(self, method: str, path: str, body: object = None) -> dict[str, Any]:
        """Sends one request to the kiosk's API, and returns its answer.

        No proxy or redirect is followed, so the token goes to this one address.
        """
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        sent = None if body is None else json.dumps(body)
        try:
            with closing(self._connect()) as connection:
                connection.request(method, f"/api/v1/verifications{path}", sent, headers)
                response = connection.getresponse()
                answer: dict[str, Any] = json.loads(response.read())
        except (OSError, HTTPException, ValueError) as error:
            raise DeviceError(f"no kiosk answers at {self._url.netloc}: {error}") from error
        if response.status >= HTTPStatus.MULTIPLE_CHOICES:
            raise _ERRORS.get(response.status, DeviceError)(answer.get("error", response.reason))
        return answer

    def _connect(self) -> HTTPConnection:
        if self._tls:
            return HTTPSConnection(self._url.netloc, timeout=_REQUEST_SECONDS, context=self._tls)
        return HTTPConnection(self._url.netloc, timeout=_REQUEST_SECONDS)


def _as_json_gives_it(context: object) -> object:
    """The context after a trip through JSON, which is the form that the kiosk signs."""
    try:
        return json.loads(json.dumps(context, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise InputError(f"the context cannot be sent as JSON: {error}") from error


def _answers(claims: dict[str, Any], asked: dict[str, Any]) -> bool:
    """Whether a signed result answers the request that was made.

    A request that lost its claim on the way would be granted to anyone who is enrolled.
    """
    if asked["round"] and not claims["round_id"]:
        return False
    return all(claims[name] == asked[name] for name in ("nonce", "claim", "context"))


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False

"""Backups, the clock and the API's tokens."""

from contextlib import ExitStack
from tempfile import TemporaryFile

from flask import Blueprint, render_template, request, send_file
from werkzeug.wrappers import Response

from pulsegate.controller.attestation import public_key
from pulsegate.errors import InputError
from pulsegate.operations import backup, tokens
from pulsegate.operations.status import stored_status
from pulsegate.operations.switches import parse_time, set_clock
from pulsegate.sources import PAGES
from pulsegate.web.pages.common import done, field, note
from pulsegate.web.site import site, store

pages = Blueprint("system", __name__, url_prefix="/system")


@pages.get("")
def system() -> str:
    return render_template(
        "system.html",
        state=stored_status(store(), site().settings),
        has_recovery_key=bool(store().db.fact(backup.RECOVERY)),
        tokens=tokens.all_tokens(store()),
        scopes=tokens.SCOPES,
        public_key=public_key(store()),
    )


@pages.post("/recovery-key")
def recovery_key() -> Response:
    """Only the first. A backup and its key open every template, so a new key needs the device."""
    if store().db.fact(backup.RECOVERY):
        raise InputError("there is one; `pulsegate setup --new-recovery-key` replaces it")
    note(backup.issue_recovery_key(site().home, store(), PAGES), "secret")
    return done("This recovery key is shown only now. Keep it off this device.")


@pages.post("/backup")
def download_backup() -> Response:
    with ExitStack() as stack:
        try:
            file = stack.enter_context(TemporaryFile(dir=site().home.folder))
            backup.write_backup(site().home, store(), file)
        except OSError as error:
            raise InputError(f"cannot write the backup: {error.strerror}") from error
        backup.note_backup(store(), PAGES)
        file.seek(0)
        stack.pop_all()  # the response closes it
    name = f"pulsegate-{store().time.now().utc.date()}.backup"
    return send_file(file, "application/octet-stream", True, name)


@pages.post("/clock")
def clock() -> Response:
    when = None if field("confirm") else parse_time(field("time"), site().settings.clock.tzinfo)
    set_clock(store(), when, PAGES)
    return done("The clock is set." if when else "The date is confirmed.")


@pages.post("/tokens")
def create_token() -> Response:
    note(
        tokens.create_token(store(), field("name"), request.form.getlist("scope"), PAGES), "secret"
    )
    return done("This token is shown only now.")


@pages.post("/tokens/revoke")
def revoke_token() -> Response:
    tokens.revoke_token(store(), field("name"), PAGES)
    return done("The token is revoked.")

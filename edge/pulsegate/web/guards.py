"""Who may make which request. A route is closed unless it is listed here as open."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from flask import Response, abort, g, redirect, request, session, url_for
from werkzeug.wrappers import Response as BaseResponse

from pulsegate.admin.password import password_hash
from pulsegate.admin.tokens import find_token
from pulsegate.web.context import sessions, settings, store

API = "/api/"
MAX_BODY, MAX_UPLOAD = 64_000, 8_000_000
_OPEN = {"static", "account.sign_in", "account.set_up"}
_POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self';"
    " frame-ancestors 'none'"
)


def check_host() -> None:
    """Another site's name that resolves to this device must not make its pages that site's."""
    with suppress(ValueError):
        name = urlsplit(f"//{request.headers.get('Host', '')}").hostname or ""
        if name in ("localhost", *map(str.lower, settings().web.names)) or ip_address(name):
            return
    abort(400, "This host name is not in web.names in the settings.")


def check_credentials() -> BaseResponse | None:
    if request.path.startswith(API):
        _check_token()
        return None
    is_refresh = "X-Refresh" in request.headers
    g.session = sessions().find(session.get("id", ""), password_hash(store()), not is_refresh)
    if g.session and request.endpoint == "people.import_file":
        request.max_content_length = MAX_UPLOAD
    is_own_screen = (
        request.blueprint == "kiosk" and ip_address(request.remote_addr or "").is_loopback
    )
    if g.session or request.endpoint in _OPEN or is_own_screen:
        return None
    if is_refresh or request.method not in ("GET", "HEAD"):
        abort(401, "Sign in first.")
    return redirect(url_for("account.sign_in"))


def add_headers(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _POLICY)
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response


def _check_token() -> None:
    """A browser's cookie counts for nothing here, so no other site can make it call the API."""
    given = request.authorization
    g.token = find_token(store(), given.token or "") if given and given.type == "bearer" else None
    if not g.token:
        abort(401, "send a token as Authorization: Bearer TOKEN")
    if store().door.read().restored_from:
        abort(403, "tokens are off until the restored roster has been confirmed")

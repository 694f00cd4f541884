"""Serves the pages from a thread of the controller."""

import logging
import ssl
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from cheroot.ssl.builtin import BuiltinSSLAdapter
from cheroot.wsgi import Server
from flask import Blueprint

from pulsegate.errors import InputError
from pulsegate.web.app import create_app
from pulsegate.web.site import Site

_log = logging.getLogger(__name__)
_THREADS = 4
_MAX_HEADERS = 32_000


class _Server(Server):
    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        """A browser that drops a connection is no news."""
        _log.log(level if level > logging.INFO else logging.DEBUG, "%s", msg, exc_info=traceback)


@contextmanager
def serving(site: Site, port: int, extra: Iterable[Blueprint] = ()) -> Iterator[str]:
    """Gives the address of the pages. Port 0 takes any that is free."""
    web, folder = site.settings.web, site.home.folder
    app = create_app(site, extra)
    server = _Server((web.address, port), app, _THREADS, request_queue_size=64, shutdown_timeout=1)
    server.max_request_header_size = _MAX_HEADERS
    try:
        if web.certificate:
            paths = str(folder / web.certificate), str(folder / web.private_key)
            server.ssl_adapter = BuiltinSSLAdapter(*paths)
        server.prepare()
    except (OSError, ssl.SSLError) as error:
        raise InputError(f"cannot serve the pages on port {port}: {error}") from error
    threading.Thread(target=server.serve, name="pages", daemon=True).start()
    with closing(site):
        try:
            host = f"[{web.address}]" if ":" in web.address else web.address
            yield f"http{'s' * bool(web.certificate)}://{host}:{server.bind_addr[1]}"
        finally:
            server.stop()

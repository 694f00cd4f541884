"""Keeps the gallery up to date in its own thread, so that no attempt waits long for an index."""

import threading
from contextlib import suppress

from pulsegate.door.health import Health
from pulsegate.errors import PulsegateError
from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.pipeline import Pipeline
from pulsegate.store.database import Store

ROSTER = "roster"
_CHECK_SECONDS = 0.5
_CATCH_UP_SECONDS = 0.5
_RETRY_SECONDS = 5.0  # Indexing a large roster again and again would starve the attempts.


class GalleryKeeper:
    def __init__(self, store: Store, pipeline: Pipeline, health: Health) -> None:
        self._templates, self._pipeline, self._health = store.templates, pipeline, health
        self._gallery = Gallery(pipeline, store.templates)
        self._wanted, self._renewed = threading.Event(), threading.Condition()
        with suppress(PulsegateError):  # The thread tries again, and reports it.
            self._gallery.build_indexes(pipeline.searched)

    def latest(self) -> Gallery:
        """The newest gallery that is ready. After a large change the one before serves for a while.

        That is safe: it lacks only newcomers, as templates and rights are read afresh.
        """
        revision = self._templates.revision()
        if self._gallery.revision != revision:
            self._wanted.set()
            with self._renewed:
                self._renewed.wait_for(
                    lambda: self._gallery.revision >= revision, _CATCH_UP_SECONDS
                )
        return self._gallery

    def serve(self, stopping: threading.Event) -> None:
        while not stopping.is_set():
            self._wanted.wait(_CHECK_SECONDS)
            self._wanted.clear()
            if not self._renew():
                stopping.wait(_RETRY_SECONDS)

    def _renew(self) -> bool:
        """Brings the gallery up to date, and returns whether it could.

        If not, the old one serves.
        """
        try:
            gallery = self._gallery
            if gallery.revision != self._templates.revision():
                gallery = Gallery(self._pipeline, self._templates, gallery)
            gallery.build_indexes()
        except Exception as error:
            self._health.report_error(ROSTER, error)
            return False
        with self._renewed:
            self._gallery = gallery
            self._renewed.notify_all()
        self._health.report(ROSTER, "")
        return True

"""Keeps the gallery up to date in a thread of its own, so that no attempt waits for an index."""

import threading

from pulsegate.controller.health import Health
from pulsegate.errors import PulsegateError
from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.pipeline import Pipeline
from pulsegate.store.database import Store

ROSTER = "roster"
_CHECK_SECONDS = 0.5
_CATCH_UP_SECONDS = 0.5


class GalleryKeeper:
    def __init__(self, store: Store, pipeline: Pipeline, health: Health) -> None:
        self._templates, self._pipeline, self._health = store.templates, pipeline, health
        self._gallery = Gallery(pipeline, store.templates)
        self._wanted, self._renewed = threading.Event(), threading.Condition()
        self._renew(self._gallery)

    def latest(self) -> Gallery:
        """After a large change, the one before serves until the new one is ready.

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
            self._renew()

    def _renew(self, gallery: Gallery | None = None) -> None:
        try:
            if not gallery and self._gallery.revision == self._templates.revision():
                return
            gallery = gallery or Gallery(self._pipeline, self._templates, self._gallery)
            gallery.build_indexes()
        except PulsegateError as fault:
            self._health.report(ROSTER, str(fault))
            return
        self._health.report(ROSTER, "")
        with self._renewed:
            self._gallery = gallery
            self._renewed.notify_all()

"""What every request can reach."""

import threading

from flask import current_app

from pulsegate.controller.errands import Errands
from pulsegate.controller.service import Controller
from pulsegate.store.database import Store
from pulsegate.web.sessions import Sessions


class Site:
    def __init__(self, controller: Controller) -> None:
        self.controller, self.home, self.settings = controller, controller.home, controller.settings
        self.errands, self.sessions = Errands(controller), Sessions(self.home.clock)
        self._stores: dict[int, Store] = {}

    @property
    def store(self) -> Store:
        """A connection for each thread, so that no page holds up the door's."""
        if (thread := threading.get_ident()) not in self._stores:
            self._stores[thread] = self.home.open_store()
        return self._stores[thread]

    def close(self) -> None:
        self.errands.close()
        for each in self._stores.values():
            each.close()


def site() -> Site:
    found: Site = current_app.extensions["site"]
    return found


def store() -> Store:
    return site().store

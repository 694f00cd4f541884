"""What is wrong with each part. A change is logged once."""

import logging

from pulsegate.errors import StoreError
from pulsegate.events import CONTROLLER, Kind
from pulsegate.store.database import Store

_log = logging.getLogger(__name__)
DATABASE = "database"  # While this part has a fault, everyone is denied.


class Health:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.faults: dict[str, str] = {}

    def report(self, part: str, fault: str) -> None:
        """An empty fault says that the part works."""
        if fault == self.faults.get(part, ""):
            return
        if fault:
            self.faults[part] = fault
        else:
            self.faults.pop(part, None)
        _log.warning("%s", fault or f"the {part} works again")
        try:
            self._store.log(
                Kind.FAULT if fault else Kind.RECOVERED, None, CONTROLLER, fault or part
            )
        except StoreError as error:
            _log.error("%s", error)

"""What is wrong with each part. A change is logged once."""

import logging

from pulsegate.errors import StoreError
from pulsegate.store.database import Store

_log = logging.getLogger(__name__)


class Health:
    def __init__(self) -> None:
        self.faults: dict[str, str] = {}

    def report(self, store: Store, part: str, fault: str) -> None:
        """An empty fault says that the part works."""
        if fault == self.faults.get(part, ""):
            return
        if fault:
            self.faults[part] = fault
        else:
            self.faults.pop(part, None)
        _log.warning("%s", fault or f"the {part} works again")
        try:
            store.log("fault" if fault else "recovered", None, "controller", fault or part)
        except StoreError as error:
            _log.error("%s", error)

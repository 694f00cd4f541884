"""The people who administer the door."""

from enum import StrEnum

from pulsegate.store.connection import Connection
from pulsegate.store.sealing import Sealer


class Role(StrEnum):
    ADMINISTRATOR = "administrator"
    ENROLLER = "enroller"
    GUARD = "guard"
    AUDITOR = "auditor"


class Operators:
    def __init__(self, db: Connection, sealer: Sealer) -> None:
        self._db, self._sealer = db, sealer

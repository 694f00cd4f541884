"""The people who administer the door."""

from pulsegate.store.connection import Connection
from pulsegate.store.sealing import Sealer


class Operators:
    def __init__(self, db: Connection, sealer: Sealer) -> None:
        self._db, self._sealer = db, sealer

"""The alerts that wait to be sent."""

from pulsegate.store.connection import Connection
from pulsegate.store.sealing import Sealer


class Alerts:
    def __init__(self, db: Connection, sealer: Sealer) -> None:
        self._db, self._sealer = db, sealer

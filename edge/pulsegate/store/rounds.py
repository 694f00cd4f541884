"""Rounds, and who has come to each."""

from pulsegate.store.connection import Connection
from pulsegate.store.sealing import Sealer


class Rounds:
    def __init__(self, db: Connection, sealer: Sealer) -> None:
        self._db, self._sealer = db, sealer

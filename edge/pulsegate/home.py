"""The folder that holds one door's settings, key and database."""

import shutil
from pathlib import Path

from pulsegate.clock import Clock, SystemClock
from pulsegate.errors import StoreError
from pulsegate.files.text import read_text
from pulsegate.settings import TEMPLATE, read_settings
from pulsegate.store.database import Store

SETTINGS, KEY, DATABASE = "settings.toml", "key", "pulsegate.db"


class Home:
    def __init__(self, folder: Path, clock: Clock | None = None) -> None:
        self.folder = folder
        self.socket = folder / "control.sock"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not (folder / SETTINGS).exists():
                shutil.copyfile(TEMPLATE, folder / SETTINGS)
        except OSError as error:
            raise StoreError(f"cannot use {folder} as the home: {error.strerror}") from error
        self.settings = read_settings(folder / SETTINGS)
        self.clock = clock or SystemClock(self.settings.clock.battery_rtc)

    def broker_authority(self) -> str:
        """The PEM that vouches for the MQTT broker; empty for the system's."""
        name = self.settings.mqtt.ca_file
        return read_text(self.folder / name) if name else ""

    def open_store(self) -> Store:
        return Store(self.folder / DATABASE, self.folder / KEY, self.clock)

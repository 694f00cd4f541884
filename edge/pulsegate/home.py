"""The folder that holds one door's settings, key and database."""

import shutil
from pathlib import Path

from pulsegate.errors import StoreError
from pulsegate.settings import TEMPLATE, read_settings
from pulsegate.store.database import Store


class Home:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.socket = folder / "control.sock"
        settings_file = folder / "settings.toml"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not settings_file.exists():
                shutil.copyfile(TEMPLATE, settings_file)
        except OSError as error:
            raise StoreError(f"cannot use {folder} as the home: {error.strerror}") from error
        self.settings = read_settings(settings_file)

    def open_store(self) -> Store:
        return Store(self.folder / "pulsegate.db", self.folder / "key")

"""A station and its doors as processes, around a real Mosquitto on loopback."""

import os
import shutil
import socket
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pulsegate.home import SETTINGS, Home
from pulsegate.store.audit import Search
from pulsegate.store.database import Store
from pulsegate_train.bench.commands import pulsegate
from pulsegate_train.bench.running.process import Service, free_port, until


class Mosquitto:
    def __init__(self, folder: Path, extra: str = "") -> None:
        self.port, self._config = free_port(), folder / "mosquitto.conf"
        self._saved = folder / "mosquitto.db"
        self._config.write_text(
            f"listener {self.port} 127.0.0.1\n{extra}\nallow_anonymous true\nuser root\n"
            f"persistence true\npersistence_location {folder}/\nlog_dest none\n"
        )
        self.start()

    def start(self) -> None:
        program = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin") or "mosquitto"
        self._process = subprocess.Popen([program, "-c", self._config])
        until(self._answers)

    def restart(self, wiped: bool = False) -> None:
        self.close()
        if wiped:
            self._saved.unlink(missing_ok=True)
        self.start()

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()

    def _answers(self) -> bool:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False


class Cable:
    """A door's way to the broker, which can be cut."""

    def __init__(self, broker_port: int) -> None:
        self._listener, self._broker_port = socket.create_server(("127.0.0.1", 0)), broker_port
        self.port, self.is_cut = self._listener.getsockname()[1], False
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while near := self._listener.accept()[0]:
                threading.Thread(target=self._connect, args=[near], daemon=True).start()

    def _connect(self, near: socket.socket) -> None:
        with (
            suppress(OSError),
            near,
            socket.create_connection(("127.0.0.1", self._broker_port)) as far,
        ):
            threading.Thread(target=self._carry, args=[far, near], daemon=True).start()
            self._carry(near, far)

    def _carry(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while (data := source.recv(65_536)) and not self.is_cut:
                sink.sendall(data)
        for each in (source, sink):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


class Node:
    """A controller with no sensors plugged in, and a view of its store."""

    def __init__(self, folder: Path, broker_port: int) -> None:
        folder.mkdir(exist_ok=True)
        absent = "".join(f"[{part}]\nport = '{folder}/none'\n" for part in ("reader", "ecg"))
        link = f"[mqtt]\nhost = '127.0.0.1'\nport = {broker_port}\n"
        (folder / SETTINGS).write_text(f"{absent}{link}[web]\nport = 0\n[lock]\nkind = 'none'\n")
        self.folder, self.service = folder, Service(folder)
        self.store: Store = Home(folder).open_store()

    def command(self, *arguments: object) -> str:
        return pulsegate("--home", self.folder, *arguments)

    def roster(self) -> list[object]:
        with self.store.transaction("DEFERRED"):
            return [
                (each.person, each.person.name, each.terms, each.consented_at, each.samples)
                for each in self.store.people.page()
            ]

    def events(self, door: str = "") -> list[object]:
        return [
            (each.at, each.kind, each.person_id, each.source, each.detail)
            for each in self.store.audit.find_all(Search())
            if each.door == door
        ]

    def close(self) -> None:
        self.service.close()
        self.store.close()


class Fleet:
    def __init__(self, folder: Path) -> None:
        """The station's home is `folder / "station"`, which may hold a roster already."""
        self._folder, self.broker = folder, Mosquitto(folder)
        self.station = Node(folder / "station", self.broker.port)
        self.doors: list[Node] = []
        self.cables: list[Cable] = []

    def add_door(self, cuttable: bool = False) -> Node:
        """It is running, but has not joined yet."""
        if cuttable:
            self.cables.append(Cable(self.broker.port))
        port = self.cables[-1].port if cuttable else self.broker.port
        self.doors.append(Node(self._folder / f"door{len(self.doors)}", port))
        return self.doors[-1]

    def join(self, door: Node, who: Sequence[str] = ("--everyone",)) -> None:
        invitation = door.folder / "invitation"
        self.station.command("site", "add", door.folder.name, *who, "--out", invitation)
        door.command("site", "join", invitation)

    def agrees(self) -> bool:
        """Every door has the station's roster, and the station each door's events, once each."""
        roster = self.station.roster()
        return all(
            door.roster() == roster and self.station.events(door.folder.name) == door.events()
            for door in self.doors
        )

    def close(self) -> None:
        for node in (self.station, *self.doors):
            node.service.process.terminate()
        for node in (self.station, *self.doors):
            node.close()
        for cable in self.cables:
            cable.close()
        self.broker.close()

"""A simulated door: every device, behind the real drivers."""

from pathlib import Path

from pulsegate.sim.fingers import R307
from pulsegate.sim.front_end import SimulatedFrontEnd
from pulsegate.sim.people import Visit
from pulsegate.sim.pi import Scene, SimulatedGpio, SimulatedPicamera2
from pulsegate.sim.reader import SimulatedReader


class Bench:
    def __init__(self, folder: Path, speed: float = 1, window: tuple[int, int] = R307) -> None:
        """At a `speed` above 1 the serial devices run that many times faster than life."""
        self.reader = SimulatedReader(window, speed=speed)
        self.front_end = SimulatedFrontEnd(speed=speed)
        self.scene, self.gpio = Scene(folder), SimulatedGpio(folder)
        self.scene.show(None)

    def picamera2(self) -> SimulatedPicamera2:
        return SimulatedPicamera2(self.scene)

    def settings(self, open_seconds: float) -> str:
        """The text of a settings file for this bench."""
        return (
            f'[reader]\nport = "{self.reader.port}"\n'
            f'[ecg]\nport = "{self.front_end.port}"\n'
            f"[lock]\nopen_seconds = {open_seconds}\n"
        )

    def arrive(self, visit: Visit) -> None:
        self.scene.show(visit.eye)
        if visit.ecg:
            self.front_end.touch(visit.ecg)
        if visit.finger is not None:
            self.reader.press(visit.finger)

    def leave(self) -> None:
        self.reader.lift()
        self.front_end.let_go()
        self.scene.show(None)

    def close(self) -> None:
        self.reader.close()
        self.front_end.close()

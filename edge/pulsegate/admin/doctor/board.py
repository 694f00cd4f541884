"""Checks a Raspberry Pi's own set-up, from its files."""

import re
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from pulsegate.admin.doctor.finding import AdviceError, Finding, check
from pulsegate.errors import DeviceError
from pulsegate.settings import Settings

_LONGEST_WATCHDOG = 15  # seconds; older kernels arm none if asked for more


class Board:
    def __init__(self, settings: Settings, root: Path = Path("/")) -> None:
        self._settings, self._root = settings, root
        self._model = self._read("proc/device-tree/model").strip("\0")

    def examine(self) -> list[Finding]:
        if "Raspberry Pi" not in self._model:
            return [Finding("board", "advice", "not a Raspberry Pi, so its checks are left out")]
        tests = {
            "serial port": self._serial_port,
            "pins after a crash": self._strict_gpiod,
            "watchdog": self._watchdog,
            "power": self._power,
            "onnxruntime": self._onnxruntime,
        }
        return [check(part, test) for part, test in tests.items()]

    def _serial_port(self) -> str:
        port = Path(self._settings.reader.port).name
        if "Pi 5" in self._model and port == "serial0":
            raise DeviceError(
                "on a Pi 5 /dev/serial0 is the debug socket; add dtoverlay=uart0-pi5 to config.txt"
                ' and set reader.port = "/dev/ttyAMA0"'
            )
        device = (self._root / "dev" / port).resolve().name
        if device in re.findall(r"console=(\w+)", self._read("proc/cmdline")):
            raise DeviceError(
                "the serial console uses the reader's port; raspi-config turns it off"
            )
        if device == "ttyS0":
            raise AdviceError("the mini-UART drops bytes; add dtoverlay=disable-bt to config.txt")
        return f"{device} is free for the reader"

    def _strict_gpiod(self) -> str:
        if not re.search(
            r"(?m)^dtparam=strict_gpiod(=on)?\s*$", self._read("boot/firmware/config.txt")
        ):
            raise AdviceError("add dtparam=strict_gpiod to config.txt, so the kernel lets go too")
        return "the kernel releases them"

    def _watchdog(self) -> str:
        state, timeout = (
            self._read(f"sys/class/watchdog/watchdog0/{n}") for n in ("state", "timeout")
        )
        if state != "active" or not timeout.isdigit() or int(timeout) > _LONGEST_WATCHDOG:
            raise AdviceError(f"arm it with RuntimeWatchdogSec={_LONGEST_WATCHDOG} or less")
        return f"armed for {timeout} s"

    def _power(self) -> str:
        for monitor in self._root.glob("sys/class/hwmon/*"):
            if self._read(monitor / "name") == "rpi_volt":
                if self._read(monitor / "in0_lcrit_alarm") == "1":
                    raise DeviceError("the supply is too weak; give the lock one of its own")
                return "no undervoltage just now"
        raise AdviceError("the kernel does not report undervoltage; try `vcgencmd get_throttled`")

    def _onnxruntime(self) -> str:
        if (found := version("onnxruntime")) == "1.21.0":
            raise DeviceError("1.21.0 dies on a Pi 4; run the installer again")
        return found

    def _read(self, path: str | Path) -> str:
        with suppress(OSError):
            return (self._root / path).read_text(errors="replace").strip()
        return ""

"""A machine in QEMU with no network, a root shell, two serial devices and a lock's pin."""

import json
import mmap
import os
import re
import select
import shlex
import socket
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

ECG_ADAPTER = "usb-serial,chardev=ecg,always-plugged=on"  # an FTDI chip, as /dev/ttyUSB0
_MEMORY_BYTES = 2**30
_GPIO_PAGE = 0x2000_0000  # as in gpio.asl
_GPIO_DIRECTION, _GPIO_OUTPUT = _GPIO_PAGE, _GPIO_PAGE + 8
_HPET_COUNTER, _HPET_HZ = 0xFED0_00F0, 100_000_000
_PI_4_REVISION = "c03114"  # rpi-lgpio refuses to load without a board's
_KVM_BOOT_SECONDS = 5
_POLL_SECONDS = 0.05
_PATIENCE_SECONDS = 900  # by the guest's clock, for one command
_END_OF_OUTPUT = re.compile(rb"\n<exit (\d+)>\n\Z")
_QEMU = ("qemu-system-x86_64", "-machine", "q35", "-nodefaults", "-nic", "none", "-no-reboot")


class CheckError(Exception):
    """The guest did not do what it should."""


def processor_options(kernel: Path) -> list[str]:
    """KVM if it can boot this kernel, which in a nested machine it may not; else emulation.

    An emulated guest's clock counts a nanosecond for each instruction, and real time while it is
    idle. So its time limits hold as on a slow board, however slow or busy the host is.
    """
    kvm = ["-accel", "kvm", "-cpu", "host"]
    probe = [*_QEMU, *kvm, "-display", "none", "-kernel", str(kernel), "-append", "panic=-1"]
    with suppress(subprocess.SubprocessError):
        subprocess.run(probe, check=True, capture_output=True, timeout=_KVM_BOOT_SECONDS)
        return kvm
    return ["-accel", "tcg", "-cpu", "Nehalem", "-icount", "shift=0"]


class Guest:
    def __init__(self, folder: Path, disk: Path, processor: list[str]) -> None:
        (kernel,) = (folder / "system/boot").glob("vmlinuz-*")
        (initrd,) = (folder / "system/boot").glob("initrd.img-*")
        arguments = (
            "root=/dev/vda rw console=ttyS0 quiet mitigations=off tsc=reliable no_timer_check"
            " modprobe.blacklist=iTCO_wdt"
            f" memmap=4K${_GPIO_PAGE:#x} systemd.setenv=RPI_LGPIO_REVISION={_PI_4_REVISION}"
        )
        self._options = [
            *processor,
            *("-display", "none", "-m", f"{_MEMORY_BYTES}B", "-machine", "memory-backend=ram"),
            *("-kernel", str(kernel), "-initrd", str(initrd), "-append", arguments),
            *("-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"),
            *("-acpitable", f"file={folder / 'gpio.aml'}"),
            *("-device", "i6300esb", "-device", "qemu-xhci", "-device", "virtio-rng"),
            *("-device", "virtio-serial", "-device", "virtserialport,chardev=shell,name=shell"),
            *("-chardev", f"file,id=console,path={folder / 'console.log'},append=on"),
            *("-serial", "chardev:console", "-serial", "chardev:reader"),
            *("-mon", "chardev=monitor,mode=control"),
        ]
        self._process: subprocess.Popen[bytes] | None = None
        self._monitor_turn = threading.Lock()
        self._seconds = self._booted_at = 0.0

    def power_on(self, reader_port: str, ecg_port: str) -> None:
        """The reader is on /dev/ttyS1. The ECG is not plugged in yet."""
        memory = os.memfd_create("guest")
        os.ftruncate(memory, _MEMORY_BYTES)
        self._memory = mmap.mmap(memory, _MEMORY_BYTES)
        self._shell, shell = socket.socketpair()
        near, monitor = socket.socketpair()
        ram = f"id=ram,size={_MEMORY_BYTES},mem-path=/dev/fd/{memory},share=on"
        command = [
            *(*_QEMU, *self._options, "-object", f"memory-backend-file,{ram}"),
            *("-chardev", f"socket,id=shell,fd={shell.fileno()}"),
            *("-chardev", f"socket,id=monitor,fd={monitor.fileno()}"),
            *("-chardev", f"serial,id=reader,path={reader_port}"),
            *("-chardev", f"serial,id=ecg,path={ecg_port}"),
        ]
        with shell, monitor, near, self._monitor_turn:
            shared = (memory, shell.fileno(), monitor.fileno())
            self._process = subprocess.Popen(command, pass_fds=shared)
            self._monitor = near.makefile("rw")
            self._monitor.write('{"execute": "qmp_capabilities", "id": "unanswered"}\n')
            self._booted_at = self._seconds
        os.close(memory)
        self._read_until(re.compile(rb"ready\n"))

    def power_off(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()

    @property
    def is_on(self) -> bool:
        """A reset turns it off."""
        return self._process is not None and self._process.poll() is None

    def plug_in(self, device: str) -> None:
        if complaint := self._ask_monitor(f"device_add {device}"):
            raise CheckError(f"cannot plug in {device}: {complaint}")

    def seconds(self) -> float:
        """The guest's own clock, which stands still while it is off."""
        with suppress(OSError, ValueError):
            if self.is_on:
                ticks = int(self._ask_monitor(f"xp /1gx {_HPET_COUNTER:#x}").split()[-1], 16)
                self._seconds = max(self._seconds, self._booted_at + ticks / _HPET_HZ)
        return self._seconds

    def pin(self, number: int) -> int | None:
        """The level that a pin is driven to, or None while it is an input."""
        is_output, level = (
            int.from_bytes(self._memory[address : address + 4], "little") >> number & 1
            for address in (_GPIO_DIRECTION, _GPIO_OUTPUT)
        )
        return level if is_output else None

    def wait_for(self, what: str, is_done: Callable[[], Any], seconds: float) -> float:
        """Returns the seconds that it took."""
        started = self.seconds()
        while not is_done():
            if self.seconds() - started > seconds or not (self.is_on or is_done()):
                raise CheckError(f"waited in vain for {what}")
            time.sleep(_POLL_SECONDS)
        return self.seconds() - started

    def run(self, command: str, status: int = 0) -> str:
        """Runs a command as root, and returns its output once it has ended with this status."""
        self.send(f"bash -ec {shlex.quote(command)} </dev/null; printf '\\n<exit %d>\\n' $?")
        ending = self._read_until(_END_OF_OUTPUT)
        output = ending.string[: ending.start()].decode(errors="replace").strip()
        if int(ending[1]) != status:
            raise CheckError(f"`{command}` exited with {int(ending[1])}, not {status}:\n{output}")
        return output

    def send(self, command: str) -> None:
        self._shell.sendall(command.encode() + b"\n")

    def _read_until(self, pattern: re.Pattern[bytes]) -> re.Match[bytes]:
        received, started = b"", self.seconds()
        while not (found := pattern.search(received)):
            if not self.is_on or self.seconds() - started > _PATIENCE_SECONDS:
                raise CheckError(f"the guest stopped answering after {received!r}")
            if select.select([self._shell], [], [], 1)[0]:
                received += self._shell.recv(2**16)
        return found

    def _ask_monitor(self, command: str) -> str:
        request = {"execute": "human-monitor-command", "arguments": {"command-line": command}}
        with self._monitor_turn:
            print(json.dumps(request), file=self._monitor, flush=True)
            while True:
                reply = json.loads(self._monitor.readline())
                if "return" in reply and "id" not in reply:
                    return str(reply["return"])

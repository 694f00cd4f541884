import pytest

from pulsegate.admin.doctor.board import Board
from pulsegate.settings import Settings

PI_4, PI_5, PI_500 = (f"Raspberry Pi {model}" for model in ("4 Model B", "5 Model B", "500"))
BY_ID = "serial/by-id/usb-adapter"


@pytest.mark.parametrize(
    ("model", "links", "reader", "console", "expected"),
    [
        (PI_5, {"serial0": "ttyAMA0"}, {}, "ttyAMA10", "ok: ttyAMA0"),
        (PI_5, {"serial0": "ttyAMA10"}, {}, "tty1", "debug socket"),
        (PI_500, {"serial0": "ttyAMA10"}, {"port": "/dev/ttyAMA10"}, "tty1", "debug socket"),
        (PI_5, {"serial0": "ttyAMA0"}, {}, "serial0", "serial console"),
        (PI_5, {"serial0": "ttyAMA10"}, {"kind": "usb"}, "ttyAMA10", "ok: "),
        (PI_4, {}, {}, "tty1", "enable_uart=1"),
        (PI_4, {"serial0": "ttyS0"}, {}, "tty1", "mini-UART"),
        (PI_4, {"serial1": "ttyAMA0"}, {"port": "/dev/ttyAMA0"}, "tty1", "Bluetooth"),
        (PI_4, {BY_ID: "ttyUSB0"}, {"port": f"/dev/{BY_ID}"}, "ttyS0", "ok: ttyUSB0"),
    ],
)
def test_the_readers_port_is_checked_by_what_it_resolves_to(
    tmp_path, model, links, reader, console, expected
):
    (tmp_path / "proc/device-tree").mkdir(parents=True)
    (tmp_path / "proc/device-tree/model").write_text(model + "\0")
    (tmp_path / "proc/cmdline").write_text(f"console={console},115200 root=/dev/mmcblk0p2")
    (tmp_path / "dev/serial/by-id").mkdir(parents=True)
    for link, device in links.items():
        (tmp_path / "dev" / device).touch()
        (tmp_path / "dev" / link).symlink_to(tmp_path / "dev" / device)
    findings = Board(Settings(reader=reader), tmp_path).examine()
    (finding,) = (each for each in findings if each.part == "serial port")
    assert expected in f"{finding.state}: {finding.text}"

"""The installer's own logic, in a scratch root, with stand-ins for the system's commands."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "systemd"
STAND_INS = "apt-get chown dpkg dpkg-query getent id python3 setpriv sync systemctl useradd usermod"


class Pi:
    def __init__(self, folder):
        self.root, self._folder = folder / "root", folder
        (self.root / "etc").mkdir(parents=True)
        (self.root / "etc/os-release").write_text("VERSION_CODENAME=bookworm\n")
        for name in STAND_INS.split():
            (folder / name).symlink_to(Path(__file__).with_name("stand_in.sh"))
        path = f"{folder}:{os.environ['PATH']}"
        self.environment = {"PATH": path, "PULSEGATE_ROOT": str(self.root)}

    def run(self, *command):
        return subprocess.run(command, env=self.environment, capture_output=True, text=True)

    def bundle(self, version, form=1, flaw=""):
        bundle = shutil.copytree(SOURCE, self._folder / f"USB stick {version}", dirs_exist_ok=True)
        wheel = f"wheels/pulsegate-{version}-py3-none-any.whl"
        (bundle / "wheels").mkdir(exist_ok=True)
        (bundle / wheel).write_text(f"version={version} format={form} flaw={flaw}\n")
        (bundle / "SHA256SUMS").write_bytes(
            subprocess.check_output(["sha256sum", wheel], cwd=bundle)
        )
        return bundle

    def install(self, *release, **details):
        return self.run(self.bundle(*release, **details) / "install.sh")

    def roll_back(self):
        return self.run(self.root / "usr/local/sbin/pulsegate-install", "rollback")

    def pulsegate(self, *arguments):
        return self.run(self.root / "usr/local/bin/pulsegate", *arguments)

    def read(self, name):
        return (self.root / name).read_text().strip()

    @property
    def state(self):
        """The release that is running, and who is enrolled."""
        return self.read("running"), self.pulsegate("people").stdout.split()

    @property
    def releases(self):
        return sorted(path.name[0] for path in self.root.glob("opt/pulsegate/releases/*"))


@pytest.fixture
def bare(tmp_path):
    return Pi(tmp_path)


@pytest.fixture
def pi(bare):
    """Running release 1 for Ada and Ben, and with no network from now on."""
    assert bare.install(1).returncode == 0
    for name in ("Ada", "Ben"):
        bare.pulsegate("enroll", name)
    (bare.root / "offline").touch()
    return bare


def test_a_first_install(pi):
    assert pi.state == ("1", ["Ada", "Ben"])
    (pip,) = (call for call in pi.read("calls").splitlines() if "pip install" in call)
    assert {"--only-binary=:all:", "--no-index", "numpy==1.24.2"} <= set(pip.split())
    assert "venv --system-site-packages" in pi.read("calls")
    assert "WatchdogSec" in pi.read("etc/systemd/system/pulsegate.service")
    assert "RuntimeWatchdogSec" in pi.read("etc/systemd/system.conf.d/pulsegate-watchdog.conf")
    assert (pi.root / "var/lib/pulsegate").stat().st_mode & 0o777 == 0o700


def test_installing_again_leaves_the_door_running(pi):
    (pi.root / "calls").unlink()
    assert pi.install(1).returncode == 0
    assert not {"stop", "pip", "useradd", "apt-get"} & set(pi.read("calls").split())
    assert pi.state == ("1", ["Ada", "Ben"])
    assert "no earlier release" in pi.roll_back().stderr


def test_updates_keep_one_earlier_release(pi):
    assert [pi.install(version).returncode for version in (2, 3)] == [0, 0]
    assert (pi.state, pi.releases) == (("3", ["Ada", "Ben"]), ["2", "3"])


def test_a_roll_back_brings_nobody_back_and_can_be_undone(pi):
    pi.install(2)
    pi.pulsegate("erase", "Ben")
    assert (pi.roll_back().returncode, pi.state) == (0, ("1", ["Ada"]))
    assert (pi.roll_back().returncode, pi.state) == (0, ("2", ["Ada"]))


def test_no_roll_back_to_an_older_format_and_no_copy_of_it(pi):
    pi.install(2, form=2)
    pi.pulsegate("erase", "Ben")
    refused = pi.roll_back()
    assert (refused.returncode, pi.state) == (2, ("2", ["Ada"]))
    assert "newer format" in refused.stderr
    holders = pi.run("grep", "-rlx", "Ben", pi.root, "--exclude=stand_in.sh")
    assert (holders.returncode, holders.stdout) == (1, "")


@pytest.mark.parametrize("flaw", ["pip", "import", "start", "hangup"])
def test_a_failed_update_ends_on_the_old_release_and_its_format(pi, flaw):
    pi.install(2)
    assert pi.install(3, form=2, flaw=flaw).returncode != 0
    assert pi.state == ("2", ["Ada", "Ben"])
    assert [path.name for path in (pi.root / "var/lib/pulsegate").iterdir()] == ["pulsegate.db"]
    assert (pi.roll_back().returncode, pi.state) == (0, ("1", ["Ada", "Ben"]))


def test_a_damaged_bundle_changes_nothing(pi):
    bundle = pi.bundle(2)
    next(bundle.glob("wheels/*")).write_text("cut")
    assert "damaged" in pi.run(bundle / "install.sh").stderr
    assert (pi.state, pi.releases) == (("1", ["Ada", "Ben"]), ["1"])


def test_no_command_runs_while_releases_change(pi):
    with (pi.root / "opt/pulsegate/commands.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "update is under way" in pi.pulsegate("erase", "Ben").stderr
    assert pi.state == ("1", ["Ada", "Ben"])


@pytest.mark.parametrize(
    ("environment", "file", "cause"),
    [
        ({"STAND_IN_USER": "1000"}, "nothing", "sudo"),
        ({"STAND_IN_ARCHITECTURE": "armhf"}, "nothing", "64-bit"),
        ({}, "etc/os-release", "neither Bookworm nor Trixie"),
        ({}, "offline", "needs a network"),
    ],
)
def test_an_unfit_system_is_told_why(bare, environment, file, cause):
    bare.environment |= environment
    (bare.root / file).write_text("")
    refused = bare.install(1)
    assert (refused.returncode, refused.stderr.count("\n"), bare.releases) == (2, 1, [])
    assert cause in refused.stderr

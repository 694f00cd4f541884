"""The guest's disk: Debian, each release's bundle, and a home that the earlier release made."""

import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

from pulsegate.sim.people import GeneratedPerson

LOCK_PIN, OPEN_SECONDS = 17, 30
_SETTINGS = f"""\
[reader]
port = "/dev/ttyS1"
[ecg]
port = "/dev/ttyUSB0"
[camera]
device = "/dev/video0"
width = 640
height = 480
[lock]
pin = {LOCK_PIN}
open_seconds = {OPEN_SECONDS}
[backup]
folder = "/mnt/backup"
"""


def sample_options(person: GeneratedPerson, folder: Path) -> list[str]:
    """Writes enrolment samples to the folder, and returns the options that name them."""
    options = []
    for option, trait, count in (("finger", "fingerprint", 3), ("eye", "sclera", 2)):
        for number in range(count):
            path = folder / f"{option}{number}.png"
            cv2.imwrite(str(path), person.sample(trait))
            options.append(f"--{option}={path}")
    ecg, path = person.sample("ecg"), folder / "ecg.csv"
    rows = np.column_stack([np.arange(len(ecg.samples)) / ecg.rate, ecg.samples])
    np.savetxt(path, rows, "%.6f", ",", header="time_s,mv", comments="")
    return [*options, f"--ecg={path}"]


def make_home(home: Path, source: Path, people: dict[str, GeneratedPerson]) -> None:
    home.mkdir(parents=True)
    (home / "settings.toml").write_text(_SETTINGS)
    environment = os.environ | {"PYTHONPATH": str(source / "edge")}
    for name, person in people.items():
        command = [sys.executable, "-m", "pulsegate", "--home", str(home), "enroll", name]
        command += ["--consent", *sample_options(person, home.parent)]
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)


def make_disk(folder: Path, releases: dict[str, Path], home: Path, scratch: Path) -> Path:
    """Each release lies in /srv/NAME, and the home in /srv/home."""
    tree, disk = scratch / "tree", scratch / "disk"
    parts = {tree: folder / "system", tree / "srv/home": home}
    for name, release in releases.items():
        parts |= {tree / "srv" / name / part: release / part for part in ("bundle", "built")}
    for place, part in parts.items():
        place.parent.mkdir(exist_ok=True)
        subprocess.run(["cp", "--archive", "--link", part, place], check=True)
    subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", tree, disk, "8G"], check=True)
    return disk

"""How long it takes to enrol one person at the sensors, and a crowd from a sheet of files."""

import os
import subprocess
import sys
import threading
import time
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from pulsegate import prompts
from pulsegate.door.enrolling import enrolment_job
from pulsegate.errors import PulsegateError
from pulsegate.people.application import Application
from pulsegate.prompts import Prompt
from pulsegate.recognition.traits.catalogue import FINGER, HEART, TRAITS
from pulsegate.sim.bench import WINDOWS, Bench
from pulsegate.sim.command_files import write_ecg
from pulsegate.sim.people import GeneratedPerson
from pulsegate.sim.stage import BENCH, Stage, open_stage
from pulsegate_train.bench.report import table
from pulsegate_train.bench.running.homes import copy_of_home
from pulsegate_train.workspace import Workspace

_GUIDED_PEOPLE, _SHEET_PEOPLE = 5, 100
_ROSTERS = (1000, 100_000)
_REACTION_SECONDS = 1.0
_EYE, _PRINTS, _PICTURES = "sclera", 3, 2


class _Enrollee:
    """A generated person who obeys each prompt a moment later, and skips the other hand."""

    def __init__(self, bench: Bench, seed: int) -> None:
        person = GeneratedPerson.from_seed(seed)
        prints = cycle([person.sample(FINGER) for _ in range(2 * _PRINTS)])
        heart, eye, visit = (
            person.heart.record(person.rng, 120),
            person.sample(_EYE),
            person.visit(),
        )
        self._actions = {
            prompts.PRESS_FINGER.code: lambda: bench.reader.press(next(prints)),
            prompts.LIFT_FINGER.code: bench.reader.lift,
            TRAITS[_EYE].enrolment_prompts[0].code: lambda: bench.scene.show(eye),
            prompts.RECORD_HEART.code: lambda: bench.front_end.touch(heart),
            prompts.LET_GO.code: bench.leave,
            prompts.CHECK: lambda: bench.arrive(visit),
        }

    def obey(self, prompt: Prompt) -> None:
        if action := self._actions.get(prompt.code):
            threading.Timer(_REACTION_SECONDS, action).start()
        if prompt == prompts.RECORD_HEART:  # From now on they hold the electrodes.
            self._actions.pop(prompt.code, None)


def run(workspace: Workspace) -> None:
    rows = []
    for reader in WINDOWS:
        with open_stage(speed=1, reader=reader) as stage:
            seconds = [_guided(stage, seed) for seed in range(workspace.scaled(_GUIDED_PEOPLE))]
        rows.append([reader, f"{np.median(seconds):.1f}", f"{max(seconds):.1f}"])
    table("Seconds of a guided enrolment, with its check", ["Reader", "Median", "Longest"], rows)

    with TemporaryDirectory() as folder:
        people = workspace.scaled(_SHEET_PEOPLE)
        sheet = _write_sheet(Path(folder), people)
        rows = [
            [f"{size:,}", *(_from_sheet(workspace, sheet, size, cores) for cores in (1, 2))]
            for size in map(workspace.scaled, _ROSTERS)
        ]
    table(f"`enroll --from`, {people} rows", ["Roster", "One core", "Two cores"], rows)


def _guided(stage: Stage, seed: int) -> float:
    application = Application(f"guided {seed}", consent=True, origin=BENCH)
    job = enrolment_job(stage.controller.attempts, application)
    job.guide.prompt = _Enrollee(stage.bench, seed).obey
    started = time.monotonic()
    stage.controller.jobs.submit(job).ended.wait()
    seconds = time.monotonic() - started
    if not job.result:
        raise PulsegateError(f"a guided enrolment failed: {job.error}")
    stage.leave()
    return seconds


def _write_sheet(folder: Path, people: int) -> Path:
    lines = ["name,badge,consent,finger,eye,ecg"]
    for number in range(people):
        person = GeneratedPerson.from_seed(7000 + number)
        cells = [f"Candidate {number}", f"C{number}", "yes"]
        for trait, count in ((FINGER, _PRINTS), (_EYE, _PICTURES)):
            names = [f"{number}-{trait}-{each}.png" for each in range(count)]
            for name in names:
                cv2.imwrite(str(folder / name), person.sample(trait))
            cells.append(";".join(names))
        write_ecg(folder / f"{number}.csv", person.sample(HEART))
        lines.append(",".join([*cells, f"{number}.csv"]))
    (folder / "people.csv").write_text("\n".join(lines))
    return folder / "people.csv"


def _from_sheet(workspace: Workspace, sheet: Path, size: int, cores: int) -> str:
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    with TemporaryDirectory() as folder:
        home = copy_of_home(workspace, size, Path(folder))
        command = ["taskset", "--cpu-list", allowed, sys.executable, "-m", "pulsegate"]
        command += ["--home", str(home), "enroll", "--from", str(sheet)]
        started = time.monotonic()
        said = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
        return f"{time.monotonic() - started:.0f} s ({said.strip()})"

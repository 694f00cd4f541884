"""Homes full of generated people, each with a finger of their own."""

import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
from tqdm import tqdm, trange

from pulsegate.home import Home
from pulsegate.recognition.traits.fingerprint.matcher import Fingerprint
from pulsegate.recognition.traits.matcher import all_matchers
from pulsegate.sim.hearts import Heart
from pulsegate.sim.people import GeneratedPerson
from pulsegate.store.chain import Entry
from pulsegate_train.bench.search import add_templates, generated_roster
from pulsegate_train.workspace import Workspace

EVENTS_A_PERSON = 100
_EYES = 20  # which they share: the eye has no first pass, so only a template's size matters
_HEARTS = 500  # likewise
_KINDS = ("granted", "granted", "door opened", "door closed", "exit", "try again", "no match")


def copy_of_home(workspace: Workspace, people: int, folder: Path) -> Path:
    made = workspace.work_file(f"home{people}")
    if not made.exists():
        draft = made.with_suffix(".part")
        shutil.rmtree(draft, ignore_errors=True)
        shutil.copytree(generated_roster(workspace, Fingerprint(workspace.models()), people), draft)
        _fill(workspace, draft)
        draft.rename(made)
    return Path(shutil.copytree(made, folder, dirs_exist_ok=True))


def _fill(workspace: Workspace, folder: Path) -> None:
    traits, rng = all_matchers(workspace.models()), workspace.rng("homes")
    visits = [GeneratedPerson.from_seed(5000 + seed).visit() for seed in range(_EYES)]
    eyes = [traits["sclera"].extract(visit.eye) for visit in visits]
    hearts = [traits["ecg"].extract(Heart.random(rng).record(rng, 8)) for _ in range(_HEARTS)]
    with closing(Home(folder).open_store()) as store, store.transaction():
        people = store.people.all()
        for person in tqdm(people, "eyes and hearts", disable=None):
            add_templates(store, person, traits["sclera"], [eyes[rng.integers(_EYES)]] * 2)
            add_templates(store, person, traits["ecg"], [hearts[rng.integers(_HEARTS)]])
        start, count = np.datetime64(store.time.now().stamp[:19]), EVENTS_A_PERSON * len(people)
        for number in trange(count, desc="events", disable=None):
            kind, at = (
                _KINDS[number % len(_KINDS)],
                start - (count - number) * (300 * 86_400 // count),
            )
            who = people[number * 7919 % len(people)].id if kind == "granted" else None
            hint = "hold both electrodes" if kind == "try again" else ""
            store.audit.chain.append(Entry(f"{at}+00:00", kind, who, "sensors", hint))

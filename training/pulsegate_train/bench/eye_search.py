"""Whether enrolment finds a real eye that is already enrolled, among 100,000 made-up people."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.random import Generator

from pulsegate.people.enrolment_checks import SAME_PERSON
from pulsegate.recognition.first_pass import RESCORED_PEOPLE, ranks_of
from pulsegate.recognition.scoring import template_or_none
from pulsegate.recognition.traits.sclera.bracket import Bracket, parts_of
from pulsegate.recognition.traits.sclera.matcher import Sclera
from pulsegate.recognition.traits.template import Template
from pulsegate_train.bench.eyes import CHANGES, in_frame, read_photo
from pulsegate_train.bench.report import cpu_seconds, share, table
from pulsegate_train.bench.samples import utiris_eyes
from pulsegate_train.workspace import Workspace

_PEOPLE = 100_000
_PICTURES = 2  # that are enrolled of an eye. The others are probes.
_COPIES = 2  # of each probe, at other sizes and with other noise
_STRANGERS_LANDMARKS = 64
_CONDITIONS = ("Real size", "Gaze 10 degrees off", "Defocus, 2 pixels", "All at once")


def run(workspace: Workspace) -> None:
    trait, rng = Sclera(workspace.models()), workspace.rng("eye search")
    eyes = [[read_photo(trait, path) for path in paths] for paths in utiris_eyes(workspace)]
    enrolled = [
        [
            trait.for_storage(trait.extract(in_frame(rng, photo, CHANGES["Real size"])))
            for photo in photos[:_PICTURES]
        ]
        for photos in eyes
    ]
    people, rows = workspace.scaled(_PEOPLE), []
    strangers = _strangers(rng, [*chain(*enrolled)], people)
    index = trait.index(map(trait.summarise, chain(enrolled, strangers)))
    needed = SAME_PERSON + math.log10(people * _PICTURES * trait.looks)
    for name in _CONDITIONS:
        probes = [
            (owner, probe)
            for owner, photos in enumerate(eyes)
            for photo in photos[_PICTURES:] * _COPIES
            if (probe := template_or_none(trait, in_frame(rng, photo, CHANGES[name])))
            and probe.quality >= trait.fair_quality
        ]
        is_clear = np.array([trait.evidence(it, enrolled[at]).max() >= needed for at, it in probes])
        is_lost = np.array([ranks_of(index(it))[at] > RESCORED_PEOPLE for at, it in probes])
        seconds = cpu_seconds(index, [probe for _, probe in probes[:_COPIES]])
        missed = share(is_lost | ~is_clear)
        rows.append([name, share(is_lost), share(~is_clear), missed, f"{seconds:.2f}"])
    header = ["Probe", "Lost by the first pass", "Too weak to refuse", "Either", "CPU seconds"]
    table(f"An enrolled eye comes again, among {people:,} people", header, rows)


def _strangers(rng: Generator, real: Sequence[Template], count: int) -> Iterator[list[Template]]:
    """Each has a real picture's places and others' descriptors. Their pictures are all alike."""
    descriptors = np.concatenate([each.parts["descriptors"] for each in real])
    for number in range(count):
        places = rng.permutation(real[number % len(real)].parts["places"])[:_STRANGERS_LANDMARKS]
        drawn = descriptors[rng.integers(len(descriptors), size=len(places))]
        eye = Bracket(places, drawn, places[:0], drawn[:0], glare=0)
        yield [Template(parts_of([eye]), quality=1)] * _PICTURES

"""What the samples of an enrolment must meet. They come by kind: a trait, or a duress finger."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from pulsegate.errors import InputError
from pulsegate.recognition.attempt import CLEAR_MATCH
from pulsegate.recognition.calibration import best_of
from pulsegate.recognition.gallery import Gallery, duress, ordinary, supervised
from pulsegate.recognition.pipeline import Probe
from pulsegate.recognition.traits.catalogue import DURESS, FINGER, HEART, MODE_TRAITS, trait_of
from pulsegate.store.people import People
from pulsegate.store.records import Person

MAX_TEMPLATES = 20  # for one trait of one person
SAME_PERSON = 3.5  # evidence, after allowing for the number of tries

Probes = Mapping[str, Sequence[Probe]]


def require_each_trait(needed: Sequence[str], given: Collection[str]) -> None:
    missing = [trait for trait in needed if trait not in given]
    fits_another_mode = any(
        len(traits) > 1 and set(traits) <= set(given) for traits in MODE_TRAITS.values()
    )
    if missing and not fits_another_mode:
        raise InputError(
            f"a new person needs a sample of each trait; no {missing[0]} given"
            ". If the door has no such sensor, `pulsegate setup` offers the settings to match;"
            " --mode tries another mode on files, and --waive is for a person who lacks it"
        )


def limit_templates(held: Mapping[str, int], added: Mapping[str, int]) -> None:
    for kind, count in added.items():
        if held.get(kind, 0) + count > MAX_TEMPLATES:
            raise InputError(f"a person may have at most {MAX_TEMPLATES} {kind} samples")


def refuse_duplicates(people: People, gallery: Gallery, person: Person, probes: Probes) -> None:
    for kind, several in probes.items():
        trait = trait_of(kind)
        if not gallery.pipeline.matchers[trait].unique:
            continue
        for probe in several:
            likely = gallery.shortlist([gallery.ranks(trait, probe)])
            others = [each for each in likely if each != person.id]
            evidence = best_of(gallery.evidence(trait, probe, others), len(gallery.people))
            if evidence.max(initial=0) >= SAME_PERSON:
                owner = people.listing(others[int(np.argmax(evidence))]).person
                raise InputError(f"this {trait} belongs to {owner.name!r}, who is already enrolled")


def keep_duress_apart(gallery: Gallery, person: Person, probes: Probes) -> None:
    matcher = gallery.pipeline.matchers[FINGER]
    fingers = [probe.template for probe in probes.get(FINGER, ()) if probe.template]
    evidence = [0.0]
    for kind, other_kind in ((DURESS, ordinary), (FINGER, duress)):
        for probe in probes.get(kind, ()):
            found = gallery.evidence(FINGER, probe, [person.id], other_kind, tightened=False)
            evidence += found.tolist()
            if kind == DURESS and probe.template and fingers:
                scores = matcher.compare(probe.template, fingers)
                evidence += best_of(matcher.calibration(scores), len(fingers)).tolist()
    if max(evidence) >= CLEAR_MATCH:
        raise InputError("the duress finger must not be one that they use every day")


def proves_identity(gallery: Gallery, person: Person, probes: Probes) -> bool:
    """Whether an image among these matches the person, where any image is being added.

    A heartbeat changes from day to day, which is why more are enrolled. It neither needs the
    proof nor gives it.
    """
    images = [(kind, probe) for kind in probes if kind != HEART for probe in probes[kind]]
    evidence = [
        gallery.evidence(trait_of(kind), probe, [person.id], supervised)[0]
        for kind, probe in images
    ]
    return not images or bool(best_of(np.array(evidence), len(images)).max() >= SAME_PERSON)

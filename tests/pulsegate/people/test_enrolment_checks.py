from dataclasses import replace

import numpy as np
import pytest

from pulsegate.errors import InputError
from pulsegate.people.enrolment_checks import refuse_duplicates
from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.traits.sclera import shortlist
from pulsegate.recognition.traits.sclera.bracket import Bracket, parts_of
from pulsegate.recognition.traits.template import Template
from pulsegate.sim.people import GeneratedPerson
from pulsegate.store import codec
from pulsegate.store.records import Person
from pulsegate.store.templates import StoredTemplate

EYE = "sclera"


def shuffled(rng, eye):
    """A stranger's eye: the same places, with the descriptors dealt out anew."""
    parts = {**eye.parts, "descriptors": rng.permutation(eye.parts["descriptors"])}
    return replace(eye, parts=parts)


def test_the_eye_of_the_first_of_many_people_cannot_be_enrolled_again(store, pipeline):
    rng, matcher = np.random.default_rng(0), pipeline.matchers[EYE]
    ada, newcomer = GeneratedPerson.from_seed(1), GeneratedPerson.from_seed(2)
    hers = matcher.extract(ada.sample(EYE))
    eyes = {"Ada": [matcher.for_storage(hers)]}
    # The others have more pictures, which must not rank them higher.
    eyes |= {f"Other {number}": [shuffled(rng, hers)] * 4 for number in range(210)}
    with store.transaction():
        for name, pictures in eyes.items():
            store.people.put(person := Person.new(name))
            for content in [codec.encode(pictures[0])] * len(pictures):
                store.templates.add(person, StoredTemplate(EYE, matcher.version, "", content))
    gallery = Gallery(pipeline, store.templates)

    def check(visitor):
        probes = {EYE: [pipeline.probe(EYE, visitor.sample(EYE))]}
        refuse_duplicates(store.people, gallery, Person.new("New"), probes)

    check(newcomer)
    with pytest.raises(InputError, match="sclera belongs to 'Ada'"):
        check(ada)


def test_the_codes_of_an_eye_are_those_that_homes_hold():
    """A changed constant must not alter what stored summaries mean."""
    places = np.array([-1.5 - 0.4j], np.complex64)
    descriptors = (np.arange(100) ** 2 * 37 % 101 - 50).astype(np.int8)[None]
    eye = Template(parts_of([Bracket(places, descriptors, places[:0], descriptors[:0], 0)]), 1)
    assert shortlist.summarise([eye]).parts["entries"].tobytes().hex() == "c90495478430602807ff"

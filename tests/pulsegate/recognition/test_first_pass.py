import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pulsegate.recognition.first_pass import RESCORED_PEOPLE, FirstPass, lowest, ranks_of
from pulsegate.recognition.traits.ecg.matcher import EcgMatcher
from pulsegate.recognition.traits.template import Template

DIMENSIONS = 192


def template(seed):
    vector = np.random.default_rng(seed).normal(size=DIMENSIONS).astype(np.float32)
    return Template({"embedding": vector / np.linalg.norm(vector)}, 1)


def first_pass(matcher, revisions, templates, earlier=None):
    return FirstPass(matcher, revisions, lambda people: map(templates, people), earlier)


@given(st.lists(st.tuples(st.integers(0, 25), st.booleans()), max_size=60))
def test_one_that_follows_each_change_ranks_like_one_built_afresh(models, changes):
    revisions, followed = {}, None

    def templates(person):
        return [template(3 * revisions[person] + each) for each in range(revisions[person] % 3)]

    def build(earlier):
        return first_pass(EcgMatcher(models), revisions, templates, earlier)

    for revision, (number, stays) in enumerate(changes):
        revisions[str(number)] = revision
        if not stays:
            del revisions[str(number)]
        followed = build(followed)
        ranks = [each.ranks(template(999), templates) for each in (followed, build(None))]
        np.testing.assert_equal(*ranks)


def test_one_more_person_does_not_have_everyone_read_again():
    revisions, read = {str(number): number for number in range(200)}, []
    latest = None
    for number in range(200, 240):
        revisions[str(number)] = number
        latest = first_pass(EcgMatcher(None), revisions, lambda p: read.append(p) or [], latest)
    assert len(read) < 200 + 40 * 8


class Rescoring:
    """Its index likes a high quality, and its closer look a low one."""

    rescores = True

    def index(self, references):
        qualities = np.array([each.quality for each in references])
        return lambda probe: qualities

    def rescore(self, probe, references):
        return np.array([-each.quality for each in references])


@pytest.mark.parametrize("people", [20, RESCORED_PEOPLE, RESCORED_PEOPLE + 30])
def test_the_closer_look_ranks_the_best_of_the_index_and_the_rest_come_last(people):
    revisions = {str(number): number for number in range(people)}

    def templates(person):
        return [Template({}, int(person))]

    ranks = first_pass(Rescoring(), revisions, templates).ranks(None, templates)
    rescored = min(people, RESCORED_PEOPLE)
    assert ranks.tolist() == [people] * (people - rescored) + list(range(1, rescored + 1))


@given(st.lists(st.integers(0, 9), max_size=30), st.integers(1, 12))
def test_places_and_lowest_rows_are_those_of_a_full_sort(values, count):
    array = np.array(values, float)
    assert ranks_of(array).tolist() == [sum(other >= each for other in values) for each in values]
    assert sorted(lowest(array, count)) == sorted(np.argsort(array, kind="stable")[:count])

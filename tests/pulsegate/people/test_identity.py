"""One person is on the roster once, and can be found and told from a namesake."""

import pytest

from pulsegate.errors import InputError
from pulsegate.events import CONTROLLER
from pulsegate.people.identity import PossibleTwinError, add_person, find_person


@pytest.mark.parametrize("term", ["badge", "staff_number"])
@pytest.mark.parametrize(
    "ids", [("00201", "201"), ("E1003", "1003"), ("1,042", "1042"), ("e-07", "E7"), ("9.0", "9")]
)
@pytest.mark.parametrize("order", [1, -1])
def test_an_id_that_may_be_someones_already_must_be_confirmed(store, term, ids, order):
    held, given = ids[::order]
    add_person(store, "Ada Byron", {term: held}, CONTROLLER)
    with pytest.raises(PossibleTwinError, match="Ada Byron"):
        add_person(store, "Byron, Ada", {term: given}, CONTROLLER)
    add_person(store, "Bo", {term: given}, CONTROLLER, is_someone_else=True)
    assert store.people.count() == 2


def test_ids_that_differ_are_taken_without_a_question(store):
    for number in ("E1003", "C1003", "10030", "103", "AB", "BA", "%", "0"):
        add_person(store, f"Holder of {number}", {"staff_number": number}, CONTROLLER)
    assert store.people.count() == 8


def test_a_staff_number_finds_a_namesake_and_tells_them_apart(store):
    _, second = (
        add_person(store, "Wei", {"staff_number": number, "badge": badge}, CONTROLLER)
        for number, badge in (("E17", "north"), ("E29", "south"))
    )
    assert store.people.page(" e29") == [second]
    assert store.people.matching("E29") == [second.person.id]
    with pytest.raises(InputError, match=r"staff number E17.*staff number E29"):
        find_person(store.people, "Wei")

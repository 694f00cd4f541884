from pulsegate.access.door import Door


def test_it_starts_locked():
    assert not Door(5).released(0)
    assert Door(5).next_change(0) is None


def test_a_grant_releases_for_the_set_time():
    door = Door(5)
    door.grant(100)
    assert [door.released(now) for now in (100, 104.9, 105, 1e9)] == [True, True, False, False]
    assert door.next_change(103) == 2


def test_a_second_grant_restarts_the_time_and_does_not_add_to_it():
    door = Door(5)
    door.grant(100)
    door.grant(102)
    assert [door.released(now) for now in (106.9, 107)] == [True, False]

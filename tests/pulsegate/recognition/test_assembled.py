"""The main job on real fingers and hearts. The eyes are generated."""

import pytest

from pulsegate_train.bench.assembled import try_rosters


@pytest.mark.data
def test_assembled_people_get_in_and_nobody_else_does(workspace, people):
    tally = try_rosters(workspace, [person.eye for person in people], rosters=8, repeats=20)

    def errors(prefix):
        return [
            e for (kind, _), each in tally.errors.items() if kind.startswith(prefix) for e in each
        ]

    assert len(errors("Stranger")) >= 2000
    assert not any(errors("Stranger"))
    assert errors("All images stolen")
    assert not any(errors("All images stolen"))
    assert sum(errors("Stolen")) <= 0.001 * len(errors("Stolen"))
    assert sum(errors("All three")) <= 0.02 * len(errors("All three"))

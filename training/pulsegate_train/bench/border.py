"""The border mode's decisions, on people assembled from FVC2004, ORL and MMU1."""

from pulsegate_train.bench.assembled import report, try_rosters
from pulsegate_train.bench.samples import mmu_eyes
from pulsegate_train.face.corpus import people
from pulsegate_train.workspace import Workspace

_ROSTERS, _REPEATS = 24, 100


def run(workspace: Workspace) -> None:
    pools = {"face": people(workspace.data, "orl", test=True), "iris": mmu_eyes(workspace)}
    report(try_rosters(workspace, [], workspace.scaled(_ROSTERS), _REPEATS, "border", **pools))

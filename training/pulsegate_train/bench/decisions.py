"""The fused decision on assembled people, with clinical hearts and with ECG-ID's."""

from pulsegate_train.bench.assembled import clinical_hearts, report, try_rosters
from pulsegate_train.bench.eyes import real_size_eyes
from pulsegate_train.workspace import Workspace

ROSTERS, REPEATS = 48, 60


def run(workspace: Workspace) -> None:
    eyes, hearts = real_size_eyes(workspace), clinical_hearts(workspace)
    print("With PTB-XL's hearts, each probed on later days")
    report(try_rosters(workspace, eyes, workspace.scaled(ROSTERS), REPEATS, hearts=hearts))
    print("With ECG-ID's hearts")
    report(try_rosters(workspace, eyes, workspace.scaled(ROSTERS // 4), REPEATS))

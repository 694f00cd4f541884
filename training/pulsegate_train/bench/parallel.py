"""The parallel mode's decisions, on the same attempts as the sequential mode's."""

from pulsegate_train.bench.assembled import clinical_hearts, report, try_rosters
from pulsegate_train.bench.decisions import REPEATS, ROSTERS
from pulsegate_train.bench.eyes import real_size_eyes
from pulsegate_train.workspace import Workspace


def run(workspace: Workspace) -> None:
    eyes, hearts = real_size_eyes(workspace), clinical_hearts(workspace)
    report(try_rosters(workspace, eyes, workspace.scaled(ROSTERS), REPEATS, "parallel", hearts))

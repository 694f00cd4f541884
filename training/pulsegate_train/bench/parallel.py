"""The parallel mode's decisions, on the same attempts as the sequential mode's."""

from pulsegate_train.bench.assembled import report, try_rosters
from pulsegate_train.bench.decisions import REPEATS, ROSTERS
from pulsegate_train.bench.samples import utiris_eyes
from pulsegate_train.workspace import Workspace


def run(workspace: Workspace) -> None:
    report(
        try_rosters(
            workspace, utiris_eyes(workspace), workspace.scaled(ROSTERS), REPEATS, "parallel"
        )
    )

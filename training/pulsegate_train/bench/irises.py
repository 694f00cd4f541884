"""Iris matching on MMU1, in which each eye is an identity."""

from pulsegate.recognition.traits.iris.matcher import Iris
from pulsegate_train.bench import commands
from pulsegate_train.bench.report import MATCHING, matching, table
from pulsegate_train.bench.samples import mmu_eyes
from pulsegate_train.workspace import Workspace


def run(workspace: Workspace) -> None:
    eyes = mmu_eyes(workspace)
    row = matching(Iris(workspace.models()), commands.score_people("iris", eyes))
    table(f"Iris, {len(eyes)} eyes of MMU1", MATCHING, [row])

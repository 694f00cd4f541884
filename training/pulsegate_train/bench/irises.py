"""Iris matching on MMU1, in which each eye is an identity."""

from pulsegate.traits.iris import Iris
from pulsegate_train.bench import commands
from pulsegate_train.bench.report import MATCHING, matching, table
from pulsegate_train.bench.samples import mmu_eyes
from pulsegate_train.workshop import Workshop


def run(shop: Workshop) -> None:
    eyes = mmu_eyes(shop)
    row = matching(Iris(shop.models()), commands.score_people("iris", eyes))
    table(f"Iris, {len(eyes)} eyes of MMU1", MATCHING, [row])

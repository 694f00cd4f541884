"""The fused decision on assembled people, and the shipped fusers beside plainer ones."""

from pulsegate.fusion.parallel import ParallelFusion
from pulsegate.fusion.rules import survives_any_theft
from pulsegate.fusion.sequential import SequentialFusion
from pulsegate_train.bench.assembled import report, try_rosters
from pulsegate_train.bench.report import share, table
from pulsegate_train.bench.samples import utiris_eyes
from pulsegate_train.fitting import as_function
from pulsegate_train.fusion.baselines import likelihood_ratios, plain_ann
from pulsegate_train.fusion.evidence import genuine_evidence, stranger_grid
from pulsegate_train.fusion.fusers import BARS, fused_evidence, impostor_evidence
from pulsegate_train.fusion.ssa_dbn import examples, plain_dbn
from pulsegate_train.workshop import Workshop

ROSTERS, REPEATS = 24, 140


def run(shop: Workshop) -> None:
    report(try_rosters(shop, utiris_eyes(shop), shop.scaled(ROSTERS), REPEATS))
    _compare_fusers(shop)


def _compare_fusers(shop: Workshop) -> None:
    taught, fresh = (genuine_evidence(shop, 20_000, part) for part in ("fusion", "fusion bench"))
    corners, chances = stranger_grid(80)
    fusers = {
        "WOA-ANN": SequentialFusion(shop.models()).fuse,
        "Plain ANN": plain_ann(shop, taught, impostor_evidence(shop.rng("plain ann"), taught)),
        "SSA-DBN": ParallelFusion(shop.models()).fuse,
        "Plain DBN": as_function(plain_dbn(shop, *examples(shop))),
        "Sum of log-likelihood ratios": likelihood_ratios(taught),
    }
    allowed = survives_any_theft(fresh)
    rows = [["The theft rule alone", *[share(~allowed)] * len(BARS)]]
    for name, fuser in fusers.items():
        fused = fused_evidence(fuser, fresh, corners, chances)
        rows.append([name, *(share(~allowed | (fused < bar)) for bar in BARS)])
    header = ["Fuser", *(f"{10 ** (bar - BARS[0]):,.0f} enrolled" for bar in BARS)]
    table(
        "Denials of people simulated from calibration scores, at equal nominal rates", header, rows
    )

"""The fused decision on assembled people, and the shipped fusers beside plainer ones."""

from pulsegate.recognition.fusion.parallel import ParallelFusion
from pulsegate.recognition.fusion.rules import survives_any_theft
from pulsegate.recognition.fusion.sequential import SequentialFusion
from pulsegate_train.bench.assembled import report, try_rosters
from pulsegate_train.bench.report import share, table
from pulsegate_train.bench.samples import utiris_eyes
from pulsegate_train.fitting import as_function
from pulsegate_train.fusion.baselines import likelihood_ratios, plain_ann
from pulsegate_train.fusion.evidence import genuine_evidence, stranger_grid
from pulsegate_train.fusion.fusers import BARS, fused_evidence, impostor_evidence
from pulsegate_train.fusion.ssa_dbn import examples, plain_dbn
from pulsegate_train.workspace import Workspace

ROSTERS, REPEATS = 24, 140


def run(workspace: Workspace) -> None:
    report(try_rosters(workspace, utiris_eyes(workspace), workspace.scaled(ROSTERS), REPEATS))
    _compare_fusers(workspace)


def _compare_fusers(workspace: Workspace) -> None:
    taught, fresh = (
        genuine_evidence(workspace, 20_000, part) for part in ("fusion", "fusion bench")
    )
    corners, chances = stranger_grid(80)
    fusers = {
        "WOA-ANN": SequentialFusion(workspace.models()).fuse,
        "Plain ANN": plain_ann(
            workspace, taught, impostor_evidence(workspace.rng("plain ann"), taught)
        ),
        "SSA-DBN": ParallelFusion(workspace.models()).fuse,
        "Plain DBN": as_function(plain_dbn(workspace, *examples(workspace))),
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

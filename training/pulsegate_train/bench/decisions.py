"""The fused decision on assembled people, and the WOA-ANN beside two plainer fusers."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from pulsegate.arrays import Array
from pulsegate.calibration import MAX_EVIDENCE
from pulsegate.fusion.rules import TRAITS, survives_any_theft
from pulsegate.fusion.sequential import SequentialFusion
from pulsegate_train.bench.assembled import try_rosters
from pulsegate_train.bench.eyes import utiris
from pulsegate_train.bench.report import share, table
from pulsegate_train.fusion.evidence import genuine_evidence, stranger_grid
from pulsegate_train.fusion.woa_ann import BARS, HIDDEN, fused_evidence
from pulsegate_train.workshop import Workshop

Fuser = Callable[[Array], Array]
_ROSTERS, _REPEATS = 24, 140


def run(shop: Workshop) -> None:
    tally = try_rosters(shop, utiris(shop), shop.scaled(_ROSTERS), _REPEATS)
    rows = [
        [kind, share(tally.errors[kind, True]), share(tally.errors[kind, False])]
        for kind in sorted({kind for kind, _ in tally.errors})
    ]
    title = (
        f"Wrong decisions on assembled people: {len(tally.finger_pairs)} distinct finger pairs,"
        f" {len(tally.heart_pairs)} heart pairs, {tally.refused_enrolments} refused enrolments"
    )
    table(title, ["Attempt", "With a claim", "With none"], rows)
    _compare_fusers(shop)


def _compare_fusers(shop: Workshop) -> None:
    taught, fresh = (genuine_evidence(shop, 20_000, part) for part in ("fusion", "fusion bench"))
    corners, chances = stranger_grid(80)
    fusers = {
        "WOA-ANN": SequentialFusion(shop.models()).fuse,
        "Plain ANN": _plain_ann(shop, taught),
        "Sum of log-likelihood ratios": _likelihood_ratios(taught),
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


def _plain_ann(shop: Workshop, genuine: Array) -> Fuser:
    """The same size, by backpropagation, against strangers and thieves of one trait."""
    torch.manual_seed(shop.seed)
    rng = shop.rng("plain ann")
    impostor = rng.exponential(1 / np.log(10), genuine.shape)
    stolen = rng.integers(2 * len(TRAITS), size=(len(genuine), 1)) == np.arange(len(TRAITS))
    inputs = torch.tensor(np.r_[genuine, np.where(stolen, genuine, impostor)] / 5).float()
    labels = (torch.arange(len(inputs)) < len(genuine)).float()
    network = nn.Sequential(nn.Linear(len(TRAITS), HIDDEN), nn.Sigmoid(), nn.Linear(HIDDEN, 1))
    optimiser = torch.optim.Adam(network.parameters(), 0.03)
    for _ in range(600):
        optimiser.zero_grad()
        torch.autograd.backward(
            functional.binary_cross_entropy_with_logits(network(inputs)[:, 0], labels)
        )
        optimiser.step()
    network.double().requires_grad_(False)
    return lambda evidence: np.asarray(network(torch.tensor(evidence / 5))[:, 0].numpy())


def _likelihood_ratios(genuine: Array) -> Fuser:
    edges = np.linspace(0, MAX_EVIDENCE, 21)
    stranger = -np.diff(np.r_[10 ** -edges[:-1], 0])
    ratios = [np.log((np.histogram(each, edges)[0] + 1) / stranger) for each in genuine.T]
    centres = (edges[1:] + edges[:-1]) / 2
    return lambda evidence: np.sum(
        [np.interp(each, centres, ratio) for each, ratio in zip(evidence.T, ratios, strict=True)], 0
    )

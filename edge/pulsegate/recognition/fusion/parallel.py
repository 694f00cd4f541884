"""Parallel fusion: the SSA-DBN weighs all three traits at once."""

from pulsegate.recognition.fusion.sequential import SequentialFusion


class ParallelFusion(SequentialFusion):
    name = "parallel"
    network = curve = "fusion_dbn"
    staged = False

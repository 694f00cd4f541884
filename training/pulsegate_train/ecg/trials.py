"""Comparisons of ECG-ID sittings: a whole record is enrolled, a few seconds of another probe it."""

from dataclasses import dataclass

import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.scoring import template_or_none
from pulsegate.recognition.traits.ecg.matcher import Ecg
from pulsegate_train.ecg.corpus import Sitting


@dataclass(frozen=True)
class Trials:
    """Each array is probes x enrolled records."""

    scores: Array  # NaN where either was refused
    same_day: Array
    other_day: Array
    impostor: Array


def compare_sittings(
    trait: Ecg, enrolled: list[Sitting], probed: list[Sitting], seconds: float
) -> Trials:
    references = [template_or_none(trait, sitting.recording) for sitting in enrolled]
    usable = np.array([reference is not None for reference in references])
    index = trait.index(filter(None, references))
    rows, sources = [], []
    for sitting in probed:
        for start in np.arange(0, sitting.recording.seconds - seconds + 0.01, seconds):
            probe = template_or_none(trait, sitting.recording.between(start, start + seconds))
            rows.append(np.full(len(enrolled), np.nan))
            if probe:
                rows[-1][usable] = index(probe)
            sources.append(sitting)
    kinds = np.array([[_kind(probe, reference) for reference in enrolled] for probe in sources])
    return Trials(np.array(rows), kinds == "same day", kinds == "other day", kinds == "impostor")


def _kind(probe: Sitting, reference: Sitting) -> str:
    if probe.person != reference.person:
        return "impostor"
    if probe is reference:
        return "same record"
    return "same day" if probe.date == reference.date else "other day"

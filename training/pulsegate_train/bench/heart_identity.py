"""ECG identity on ECG-ID's test people, through `pulsegate score`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from pulsegate.recognition.traits.ecg.matcher import Ecg
from pulsegate.trials.reports.rates import Scores
from pulsegate_train.bench import commands
from pulsegate_train.bench.report import share, table
from pulsegate_train.bench.samples import write_ecg
from pulsegate_train.ecg import corpus
from pulsegate_train.workspace import Workspace

_PROBE_SECONDS = 4


def run(workspace: Workspace) -> None:
    """Each person's first record is enrolled; every 4 s of their other records is a probe."""
    enrolled_on: dict[str, str] = {}
    with TemporaryDirectory() as folder:
        for number, sitting in enumerate(corpus.sittings(workspace.data, "test")):
            person, recording = Path(folder, str(sitting.person)), sitting.recording
            if person.name not in enrolled_on:
                enrolled_on[person.name] = sitting.date
                write_ecg(person / "enrolled.csv", recording)
                continue
            day = "same" if sitting.date == enrolled_on[person.name] else "other"
            for start in range(0, int(recording.seconds) - _PROBE_SECONDS + 1, _PROBE_SECONDS):
                probe = recording.between(start, start + _PROBE_SECONDS)
                write_ecg(person / f"{day}-{number}-{start}.csv", probe)
        pairs = commands.score("ecg", Path(folder))
    kinds = np.array([" ".join(sorted(p.stem.split("-")[0] for p in pair)) for pair in pairs.names])
    impostor = pairs.values[~pairs.same & np.isin(kinds, ["enrolled same", "enrolled other"])]
    rows = []
    for day in ("same", "other"):
        scores = Scores(pairs.values[pairs.same & (kinds == f"enrolled {day}")], impostor)
        rates = (scores.equal_error_rate(), scores.miss_rate_at(0.01))
        rows.append([f"{day} day", len(scores.genuine), *(f"{100 * rate:.1f}%" for rate in rates)])
    title = f"ECG identity, {len(enrolled_on)} people, {len(impostor)} impostor comparisons"
    table(title, ["4 s probe", "Genuine", "EER", "FNMR at FMR 1%"], rows)
    evidence = Ecg(workspace.models()).calibration(impostor)
    table(
        "ECG impostors above each nominal rate",
        ["1%", "0.1%"],
        [[share(evidence >= 2), share(evidence >= 3)]],
    )

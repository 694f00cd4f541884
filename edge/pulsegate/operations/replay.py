"""Decides many attempts from files. Each file is read and compared once."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from pulsegate.errors import InputError
from pulsegate.files.samples import SampleReader
from pulsegate.operations.attempt import NO_ECG, Attempt, conclude, listen
from pulsegate.operations.decision import Decision, Outcome
from pulsegate.operations.recogniser import Probe, Recogniser
from pulsegate.recognition.fusion.modes import SAMPLE_NAMES
from pulsegate.recognition.liveness.gate import Verdict
from pulsegate.recognition.traits.ecg.signal import Recording

_REMEMBERED_FILES = 8192


class Replay:
    def __init__(self, recogniser: Recogniser, reader: SampleReader, folder: Path) -> None:
        """A relative path is looked for under `folder`, then under the working directory."""
        self._recogniser, self._reader, self._folder = recogniser, reader, folder
        self._roster, settings = recogniser.roster(), recogniser.settings
        traits = dict.fromkeys([*settings.traits, *["ecg"] * settings.liveness_gate])
        self._trait_of = {SAMPLE_NAMES[trait]: trait for trait in traits}
        self.columns = ("claim", *self._trait_of)
        self._load = lru_cache(_REMEMBERED_FILES)(self._read)

    def decide(self, trial: Mapping[str, str]) -> Decision:
        """A trial with an unusable file or an unknown name is a fault; the others go on."""
        try:
            claim = self._recogniser.store.person(trial["claim"]) if trial["claim"] else None
            attempt, liveness = Attempt(self._recogniser, self._roster, claim), NO_ECG
            for column, trait in self._trait_of.items():
                if trial[column]:
                    verdict, probe = self._load(trait, trial[column])
                    attempt.offer(trait, probe)
                    liveness = verdict or liveness
        except InputError as error:
            return Decision(Outcome.FAULT, str(error))
        return conclude(attempt, liveness)

    def _read(self, trait: str, name: str) -> tuple[Verdict | None, Probe]:
        beside = self._folder / name
        is_beside = beside.exists() or Path(f"{beside}.hea").exists()
        sample = self._reader.read(trait, beside if is_beside else Path(name))
        if isinstance(sample, Recording):
            return listen(self._recogniser, sample)
        return None, self._recogniser.probe(trait, sample)

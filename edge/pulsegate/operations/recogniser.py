"""The models, settings and store that the operations work with."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from pulsegate.arrays import Array
from pulsegate.errors import PoorSampleError
from pulsegate.operations.roster import Roster
from pulsegate.recognition.fusion.catalogue import MODES
from pulsegate.recognition.fusion.fuser import Fuser
from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.matcher import all_matchers
from pulsegate.recognition.traits.template import Template
from pulsegate.settings import Settings
from pulsegate.store.database import Store
from pulsegate.store.records import Person


@dataclass
class Probe:
    """A template, or the hint for why there is none, and what is known of it on one roster."""

    template: Template | None
    hint: str = ""
    evidence: dict[Person, float] = field(default_factory=dict)
    ranks: Array | None = None

    @property
    def quality(self) -> float:
        return self.template.quality if self.template else -1


class Recogniser:
    def __init__(self, models: Models, settings: Settings, store: Store) -> None:
        self.models, self.settings, self.store = models, settings, store
        self.traits = all_matchers(models)
        self.traits |= {kind.name: kind(models) for kind in MODES[settings.mode].matchers}
        self._roster: Roster | None = None

    @cached_property
    def fusion(self) -> Fuser:
        return MODES[self.settings.mode](self.models)

    def roster(self) -> Roster:
        """As of now, whichever process last changed it."""
        if self._roster is None or self._roster.revision != self.store.roster_revision():
            self._roster = Roster(self.store, self.traits, self._roster)
        return self._roster

    def probe(self, trait: str, sample: object) -> Probe:
        try:
            return Probe(self.traits[trait].extract(sample))
        except PoorSampleError as refusal:
            return Probe(None, str(refusal))

    def best_probes(self, trait: str, samples: Iterable[object]) -> list[Probe]:
        """As many as one attempt may look at, chosen by quality alone."""
        probes = sorted((self.probe(trait, each) for each in samples), key=lambda p: -p.quality)
        return probes[: self.traits[trait].looks]

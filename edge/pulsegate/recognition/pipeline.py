"""The matchers and the fuser of one mode, with the matchers for earlier releases' templates."""

import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

from pulsegate.arrays import Array
from pulsegate.errors import PoorSampleError
from pulsegate.recognition.fusion.fuser import Fuser
from pulsegate.recognition.fusion.fusers import FUSERS
from pulsegate.recognition.models import Models
from pulsegate.recognition.references import Reference
from pulsegate.recognition.traits.catalogue import TRAITS, factors_of
from pulsegate.recognition.traits.embedder import Embedder, embedder_name
from pulsegate.recognition.traits.matcher import Matcher
from pulsegate.recognition.traits.template import Template


class RecognitionSettings(Protocol):
    @property
    def mode(self) -> str: ...

    @property
    def traits(self) -> tuple[str, ...]: ...

    @property
    def liveness_gate(self) -> bool: ...

    @property
    def false_grant_rate(self) -> float: ...


@dataclass
class Probe:
    """A sample's template, or the hint for why there is none, and what one gallery made of it."""

    template: Template | None
    hint: str = ""
    sample: object = None  # held only until the gallery has made the earlier versions
    earlier: dict[str, Template] = field(default_factory=dict)  # by version
    evidence: dict[str, float] = field(default_factory=dict)  # by person
    ranks: Array | None = None
    is_scored: bool = False  # Another matcher gave all of its evidence, so it is never compared.

    @property
    def quality(self) -> float:
        return self.template.quality if self.template else -1


class Pipeline:
    def __init__(self, models: Models, settings: RecognitionSettings) -> None:
        self.models, self.mode, self.traits = models, settings.mode, settings.traits
        self.needs_pulse, self.false_grant_rate = settings.liveness_gate, settings.false_grant_rate
        self.factors = factors_of(self.traits, self.needs_pulse)
        self.matchers = all_matchers(models, FUSERS[self.mode].matchers)
        self.searched = [trait for trait in self.traits if self.matchers[trait].finds_candidates]

    @cached_property
    def fuser(self) -> Fuser:
        return FUSERS[self.mode](self.models)

    @cached_property
    def matchers_by_version(self) -> dict[str, dict[str, Matcher[Any]]]:
        """For each trait, the matcher of each version of its templates that can be compared."""
        found = {}
        for trait, matcher in self.matchers.items():
            earlier = [type(matcher)(models) for models in self.models.earlier(trait)]
            found[trait] = {each.version: each for each in (*earlier, matcher)}
        return found

    def scale(self, trait: str) -> str:
        """The name of the trait's scale of evidence, which is that of its calibration."""
        return self.matchers[trait].calibration_name or trait

    def usable(self, trait: str, reference: Reference) -> Reference | None:
        """An earlier version is converted if it can be, and else left for its own matcher."""
        matcher = self.matchers[trait]
        if reference.version == matcher.version:
            return reference
        if converted := matcher.convert(reference.template):
            return replace(reference, template=converted, version=matcher.version)
        return reference if reference.version in self.matchers_by_version[trait] else None

    def probe(self, trait: str, sample: object) -> Probe:
        try:
            template = self.matchers[trait].extract(sample)
        except PoorSampleError as refusal:
            return Probe(None, str(refusal))
        return Probe(template, template.hint, sample)

    def best_probes(self, trait: str, samples: Iterable[object]) -> list[Probe]:
        """The probes of the highest quality, as many as one attempt may look at."""
        probes = [self.probe(trait, sample) for sample in samples]
        probes.sort(key=lambda probe: -probe.quality)
        return probes[: self.matchers[trait].looks]


def all_matchers(
    models: Models, special: Iterable[type[Matcher[Any]]] = ()
) -> dict[str, Matcher[Any]]:
    """Each trait's. A `special` one comes before the usual one, and a user's own before both."""
    kinds = {name: pkgutil.resolve_name(trait.matcher) for name, trait in TRAITS.items()}
    kinds |= {kind.name: kind for kind in special}
    return {
        trait: Embedder(models, trait) if embedder_name(trait) in models else kind(models)
        for trait, kind in kinds.items()
    }

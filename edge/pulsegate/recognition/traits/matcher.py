"""The shape of every trait's matcher: sample -> quality -> template -> score -> evidence."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import ClassVar, Generic, Protocol, TypeVar

from pulsegate.arrays import Array
from pulsegate.recognition.calibration import Calibration
from pulsegate.recognition.models import Models
from pulsegate.recognition.traits.aiming import Framing, Sighting
from pulsegate.recognition.traits.template import Template

Sample = TypeVar("Sample")


class Index(Protocol):
    """A quick first pass over many templates."""

    def __call__(self, probe: Template) -> Array:
        """A rough score for each template, in the order that they were given."""


class Matcher(ABC, Generic[Sample]):
    name: str
    calibration_name: ClassVar[str] = ""  # only a trait's second matcher needs its own
    template_networks: tuple[str, ...]  # their weights define the template's version
    scoring_networks: ClassVar[tuple[str, ...]] = ()  # those that only compare templates
    fair_quality: ClassVar[float]  # below this a sample is not enrolled, and a denial has its hint
    looks: ClassVar[int] = 1  # the most probes that one attempt may compare
    unique: ClassVar[bool] = True  # a clear match proves that two samples are one person's
    rescores: ClassVar[bool] = False  # the best of its index get a closer look, from `rescore`
    finds_candidates: ClassVar[bool] = True  # if not, only enrolment searches its index

    def __init__(self, models: Models) -> None:
        self.models = models

    @cached_property
    def version(self) -> str:
        return self.models.version(self.template_networks)

    @cached_property
    def calibration(self) -> Calibration:
        return Calibration.from_manifest(
            self.models.calibration(self.calibration_name or self.name)
        )

    @abstractmethod
    def extract(self, sample: Sample) -> Template:
        """Makes a sample's template.

        Raises PoorSampleError, with a hint, if it cannot be matched.
        """

    @abstractmethod
    def compare(self, probe: Template, references: Sequence[Template]) -> Array:
        """A score for each reference; higher is more alike."""

    def for_storage(self, template: Template) -> Template:
        """The template as it is enrolled, without the precision that a reference can spare."""
        return template

    def summarise(self, merged: Sequence[Template]) -> Template | None:
        """The little that `index` needs of one person; None where it takes their templates."""
        return None

    @abstractmethod
    def index(self, references: Iterable[Template]) -> Index:
        """Builds a quick first pass over these summaries or templates."""

    def rescore(self, probe: Template, references: Sequence[Template]) -> Array:
        """Scores that rank better than those of `index`, and may cost less than `compare`."""
        return self.compare(probe, references)

    def evidence(self, probe: Template, references: Sequence[Template]) -> Array:
        """The calibrated score for each reference."""
        return self.calibration(self.compare(probe, references))

    def merge(self, templates: Sequence[Template]) -> list[Template]:
        """What a probe is compared with, given all of one person's templates of this version."""
        return list(templates)

    def sight(self, sample: Sample) -> Sighting:
        """What a camera needs to know of this frame to aim and expose the next."""
        return Sighting()

    def way_to_move(self, sample: Sample, framing: Framing) -> str:
        """The hint for a person who is out of place at a camera, as far as this frame shows."""
        return ""

    def convert(self, earlier: Template) -> Template | None:
        """This version's template from an earlier one, if that kept enough of its sample."""
        return None

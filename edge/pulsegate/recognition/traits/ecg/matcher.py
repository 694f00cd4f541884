"""Identity from the shape of the heartbeat."""

from collections.abc import Iterable, Sequence

import numpy as np

from pulsegate.arrays import Array
from pulsegate.recognition.traits.ecg import TRAIT
from pulsegate.recognition.traits.ecg.beat import HINT, typical_beat
from pulsegate.recognition.traits.ecg.qrs import find_beats
from pulsegate.recognition.traits.ecg.signal import Recording, clean
from pulsegate.recognition.traits.matcher import Index, Matcher
from pulsegate.recognition.traits.template import Template

_LONGEST_SECONDS = 120
_BLOCK = 512  # embeddings in one run of a network, which keeps the memory that it once needed


class Ecg(Matcher[Recording]):
    name = TRAIT.name
    template_networks = ("ecg_identity",)
    fair_quality = 0.5
    unique = False

    def extract(self, sample: Recording) -> Template:
        cleaned = clean(sample.between(0, _LONGEST_SECONDS))
        beat = typical_beat(cleaned, find_beats(self.models, cleaned))
        return self._template(beat.shape, beat.quality)

    def convert(self, earlier: Template) -> Template | None:
        if "beat" not in earlier.parts:
            return None
        return self._template(earlier.parts["beat"], earlier.quality)

    def merge(self, templates: Sequence[Template]) -> list[Template]:
        """The mean embedding, in which the changes from day to day partly cancel."""
        if len(templates) < 2:
            return list(templates)
        total = np.sum([template.parts["embedding"] for template in templates], axis=0)
        embedding = total / (np.linalg.norm(total) or 1)
        return [Template({"embedding": embedding}, max(each.quality for each in templates))]

    def compare(self, probe: Template, references: Sequence[Template]) -> Array:
        return self.index(references)(probe)

    def index(self, references: Iterable[Template]) -> Index:
        embeddings = np.array([reference.parts["embedding"] for reference in references])
        rarities = self._rarities(embeddings)

        def scores(probe: Template) -> Array:
            embedding = probe.parts["embedding"]
            cosines = embeddings.reshape(-1, len(embedding)) @ embedding
            # Symmetric cohort normalisation: a match between unusual hearts is worth more.
            return np.asarray(closeness(cosines) + (rarities + self._rarities(embedding[None])) / 2)

        return scores

    def _template(self, beat: Array, quality: float) -> Template:
        embedding = self.models["ecg_identity"](np.asarray(beat[None], np.float32))[0]
        return Template({"embedding": embedding, "beat": beat}, quality, HINT)

    def _rarities(self, embeddings: Array) -> Array:
        rarities = np.zeros(len(embeddings), np.float32)
        for start in range(0, len(embeddings), _BLOCK):
            block = np.asarray(embeddings[start : start + _BLOCK], np.float32)
            rarities[start : start + _BLOCK] = self.models["ecg_rarity"](block)
        return rarities


def closeness(cosines: Array) -> Array:
    """On a sphere, the log of the chance of coming this close is linear in this score."""
    return np.asarray(-np.log(1.001 - cosines))

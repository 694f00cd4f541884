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


class Ecg(Matcher[Recording]):
    name = TRAIT.name
    template_networks = ("ecg_identity",)
    fair_quality = 0.5
    unique = False

    def extract(self, sample: Recording) -> Template:
        cleaned = clean(sample.between(0, _LONGEST_SECONDS))
        beats = find_beats(self.models, cleaned)
        beat = typical_beat(cleaned, beats)
        embedding = self.models["ecg_identity"](beat.shape[None])[0]
        return Template({"embedding": embedding}, beat.quality, HINT)

    def compare(self, probe: Template, references: Sequence[Template]) -> Array:
        return self.index(references)(probe)

    def index(self, references: Iterable[Template]) -> Index:
        embeddings = np.array([reference.parts["embedding"] for reference in references])

        def likeness(probe: Template) -> Array:
            embedding = probe.parts["embedding"]
            cosines = embeddings.reshape(-1, len(embedding)) @ embedding
            # On a sphere, the log of the chance of coming this close is linear in this score.
            return np.asarray(-np.log(1.001 - cosines))

        return likeness

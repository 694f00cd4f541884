"""The iris's pattern, from a grey frame of an infrared camera."""

from collections.abc import Iterable, Sequence

from pulsegate.arrays import Array
from pulsegate.errors import PoorSampleError
from pulsegate.recognition.traits.iris import TRAIT, code, quality
from pulsegate.recognition.traits.iris.hough import boundaries
from pulsegate.recognition.traits.iris.segment import segment
from pulsegate.recognition.traits.iris.sheet import unroll
from pulsegate.recognition.traits.matcher import Index, Matcher
from pulsegate.recognition.traits.template import Template
from pulsegate.recognition.traits.texture import lbp_histograms


class Iris(Matcher[Array]):
    name = TRAIT.name
    template_networks = ("iris_mask",)
    fair_quality = 0.3

    def extract(self, sample: Array) -> Template:
        eye = segment(self.models["iris_mask"], sample)
        if not eye:
            raise PoorSampleError(quality.NO_EYE)
        sheet = unroll(eye, *boundaries(eye))
        grade, hint = quality.assess(eye, sheet)
        texture = lbp_histograms(sheet.detail, (2, 8), sheet.clear)
        return Template({**code.encode(sheet), "lbp": texture}, grade, hint)

    def compare(self, probe: Template, references: Sequence[Template]) -> Array:
        return self.index(references)(probe)

    def index(self, references: Iterable[Template]) -> Index:
        codes = code.packed([each.parts for each in references])
        return lambda probe: code.match(code.packed([probe.parts]), codes)

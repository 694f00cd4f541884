import gc
import weakref

import numpy as np
import pytest

from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.references import HeldReferences, Reference
from pulsegate.recognition.traits.template import Template


@pytest.fixture
def no_collector():
    """A running door freezes most objects, so a full collection may be a long time coming."""
    gc.disable()
    yield
    gc.enable()


def test_a_replaced_gallery_is_freed_at_once(pipeline, no_collector):
    source = HeldReferences()
    first = Gallery(pipeline, source)
    first.build_indexes()
    second, watched = Gallery(pipeline, source, first), weakref.ref(first)
    del first
    assert watched() is None and second.people == []


def test_a_gallery_knows_of_a_duress_finger_that_is_newer_than_itself(pipeline):
    source = HeldReferences()
    gallery = Gallery(pipeline, source)
    assert not gallery.has_duress_fingers
    finger = Reference(Template({"minutiae": np.zeros(0)}, 1), "any", is_duress=True)
    source.add("Ada", "fingerprint", finger)
    assert gallery.has_duress_fingers

"""Times each stage of recognition on this computer, with generated people. No device is touched."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from pulsegate.errors import PoorSampleError
from pulsegate.recognition.attempt import Attempt
from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.liveness.gate import MAX_SECONDS, Gate
from pulsegate.recognition.models import Models
from pulsegate.recognition.pipeline import Pipeline, Probe, all_matchers
from pulsegate.recognition.references import HeldReferences, Reference
from pulsegate.recognition.traits.catalogue import HEART, TRAITS
from pulsegate.recognition.traits.ecg.signal import Recording
from pulsegate.recognition.traits.matcher import Matcher
from pulsegate.recognition.traits.template import Template
from pulsegate.settings import Settings

REPEATS = 5
SEARCHED_PEOPLE = 1000
_MEMBER_SEED, _STRANGER_SEED = 1, 2
_MOST_SAMPLES = 5  # A generated sample is now and then too poor, as a real one is.


class SampleSource(Protocol):
    """A generated person."""

    def sample(self, trait: str) -> Any: ...


def stage_timings(settings: Settings, generate: Callable[[int], SampleSource]) -> dict[str, object]:
    member, stranger = map(generate, (_MEMBER_SEED, _STRANGER_SEED))
    timings: dict[str, object] = {}
    references, strangers = {}, {}
    for trait in TRAITS:
        matcher = all_matchers(Models())[trait]
        references[trait] = _usable(matcher, member)[1]
        strangers[trait] = _usable(matcher, stranger)[1]
        timings[trait] = _trait(matcher, member, references[trait], strangers[trait])
    timings["gate"] = _gate(_sample(member, HEART))
    timings["search"] = _search(Pipeline(Models(), settings), references, strangers)
    return timings


def _trait(
    matcher: Matcher[Any], member: SampleSource, reference: Template, strangers: Template
) -> dict[str, float]:
    sample, own = _usable(matcher, member)
    timings = {
        "extract_ms": _median(lambda: matcher.extract(sample)),
        "compare_own_ms": _median(lambda: matcher.compare(own, [reference])),
        "compare_stranger_ms": _median(lambda: matcher.compare(strangers, [reference])),
    }
    return {"load_ms": _loading(matcher.models)} | timings


def _gate(recording: Recording) -> dict[str, float]:
    """The gate's time, with the length of signal that it used before a window passed."""
    models = Models()
    verdict = Gate(models).decide(recording)
    return {
        "load_ms": _loading(models),
        "decide_ms": _median(lambda: Gate(models).decide(recording)),
        "signal_used_s": verdict.seconds,
    }


def _search(
    pipeline: Pipeline, references: Mapping[str, Template], strangers: Mapping[str, Template]
) -> dict[str, float]:
    """Times a search of a large roster.

    A stranger is compared with the whole shortlist. Everyone has the same templates.
    """
    held = HeldReferences()
    for trait in pipeline.traits:
        reference = Reference(references[trait], pipeline.matchers[trait].version)
        for number in range(SEARCHED_PEOPLE):
            held.add(str(number), trait, reference)
    gallery = Gallery(pipeline, held)

    def identify() -> None:
        attempt = Attempt(gallery)
        for trait in pipeline.traits:
            attempt.offer(trait, Probe(strangers[trait]))
        attempt.conclude()

    return {
        "people": SEARCHED_PEOPLE,
        "index_ms": _once(lambda: gallery.build_indexes(pipeline.searched)),
        "stranger_ms": _median(identify),
    }


def _loading(used: Models) -> float:
    """The time to read, check and prepare the networks that have been used."""
    return _once(lambda: [Models()[name] for name in used.hashes()])


def _usable(matcher: Matcher[Any], person: SampleSource) -> tuple[object, Template]:
    """A new sample, and its template."""
    for _ in range(_MOST_SAMPLES):
        sample = _sample(person, matcher.name)
        try:
            return sample, matcher.extract(sample)
        except PoorSampleError:
            continue
    raise PoorSampleError(f"the {matcher.name} models refuse every generated sample; reinstall")


def _sample(person: SampleSource, trait: str) -> Any:
    sample = person.sample(trait)
    return sample.between(0, MAX_SECONDS) if isinstance(sample, Recording) else sample


def _median(work: Callable[[], object]) -> float:
    """The median in milliseconds, which a first run that loads a network does not sway."""
    return statistics.median(_once(work) for _ in range(REPEATS))


def _once(work: Callable[[], object]) -> float:
    """How long the work takes, in milliseconds."""
    start = time.perf_counter()
    work()
    return round(1000 * (time.perf_counter() - start), 3)

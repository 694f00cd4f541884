"""Keeps a study with other models apart from people who were enrolled with the shipped ones."""

from collections.abc import Iterable, Mapping
from typing import Any

from pulsegate.errors import InputError
from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.pipeline import Pipeline
from pulsegate.recognition.self_check import check_trait
from pulsegate.recognition.tightening import Tightening
from pulsegate.store.templates import Templates


def check_fits(templates: Templates, pipeline: Pipeline, traits: Iterable[str]) -> None:
    """Refuses a home with templates of these traits that the pipeline's models did not make."""
    for trait in traits:
        if templates.versions(trait) - pipeline.matchers_by_version[trait].keys():
            raise InputError(
                f"the {trait} templates of this home were not made by the models in"
                f" {pipeline.models.folder}; enrol with the same --models, in a home of its own"
            )


def study_gallery(templates: Templates, pipeline: Pipeline) -> Gallery:
    """A gallery for other models, which is tightened as a door that ran them would be.

    What the check finds says nothing of the door's own models, so it is never stored.
    """
    gallery = Gallery(pipeline, templates)
    found = {
        scale: check.tightening
        for trait in pipeline.factors
        for scale, check in check_trait(gallery, trait).items()
    }
    return Gallery(pipeline, _TightenedInMemory(templates, found))


class _TightenedInMemory:
    """A home's templates, with further tightenings beside those that it has stored."""

    def __init__(self, templates: Templates, found: Mapping[str, Tightening | None]) -> None:
        self._templates, self._found = templates, found

    def __getattr__(self, name: str) -> Any:
        return getattr(self._templates, name)

    def tightening(self, scale: str) -> Tightening | None:
        held, found = self._templates.tightening(scale), self._found.get(scale)
        return held.joined_with(found) if held and found else held or found

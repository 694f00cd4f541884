"""Keeps a study with other models apart from people who were enrolled with the shipped ones."""

from collections.abc import Iterable

from pulsegate.errors import InputError
from pulsegate.recognition.gallery import Gallery
from pulsegate.recognition.pipeline import Pipeline
from pulsegate.recognition.self_check import check_trait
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
        if check.tightening
    }
    return Gallery(pipeline, templates, further_tightenings=found)

"""The pages reword errors by their text, so each key must still be found where it is written."""

import ast
from pathlib import Path
from typing import get_args

from pydantic_core.core_schema import ErrorType

import pulsegate
from pulsegate.access.terms import Terms
from pulsegate.web import failures


def test_each_piece_of_advice_that_is_reworded_is_still_given():
    sources = set(Path(pulsegate.__file__).parent.rglob("*.py")) - {Path(failures.__file__)}
    texts = [
        node.value
        for source in sources
        for node in ast.walk(ast.parse(source.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    assert [key for key in failures._ON_THE_PAGES if not any(key in each for each in texts)] == []


def test_each_reworded_field_and_complaint_exists():
    assert failures._FIELD_WORDS.keys() <= Terms.model_fields.keys()
    kinds = get_args(ErrorType)
    assert [key for key in failures._COMPLAINTS if not any(key in each for each in kinds)] == []

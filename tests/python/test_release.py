"""Holds the package to the keywords and fields of release 0.2.0. When this fails, change the package."""

import dataclasses
import inspect
import json
from pathlib import Path

import pytest

import fuselens
import fuselens.results

RELEASED = json.loads((Path(__file__).parent.parent / "release/0.2.0/python.json").read_text())


@pytest.mark.parametrize(("name", "parameters"), RELEASED["functions"].items())
def test_a_function_keeps_its_parameters(name, parameters):
    now = inspect.signature(getattr(fuselens, name)).parameters
    assert set(now) >= set(parameters)
    positional = [one for one, parameter in now.items() if parameter.kind != parameter.KEYWORD_ONLY]
    assert positional == parameters[: len(positional)]


def test_edits_keep_their_order():
    released = RELEASED["functions"]["edit"]
    assert [one for one in inspect.signature(fuselens.edit).parameters if one in released] == released


@pytest.mark.parametrize(("name", "fields"), RELEASED["results"].items())
def test_a_result_keeps_its_fields(name, fields):
    assert {field.name for field in dataclasses.fields(getattr(fuselens.results, name))} >= set(fields)

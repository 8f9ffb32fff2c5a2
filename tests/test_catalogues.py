"""Each catalogue has every template of the source, with the same parameters. `scripts/catalogue.py` updates them."""

import runpy
from pathlib import Path
from string import Formatter
from types import SimpleNamespace

import pytest

script = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "catalogue.py")))
LANGUAGES = [path.stem for path in script.LOCALE.glob("*.po")]


@pytest.fixture(scope="module")
def found():
    return list(script.templates())


def parameters(template):
    """And whether each is a percentage, since a share that loses its `%` would be a hundred times too small."""
    return {
        (name, spec.endswith("%")) for _, name, spec, _ in Formatter().parse(template) if name is not None
    }


def faults(catalogue, templates):
    for template in templates:
        entry = catalogue.get(template)
        forms = () if entry is None or entry.fuzzy else entry.string
        forms = (forms,) if isinstance(forms, str) else forms
        is_plural = isinstance(template, tuple)
        english = template if is_plural else (template,)
        if not all(forms) or len(forms) != (catalogue.num_plurals if is_plural else 1):
            yield "missing", english[0]
        elif parameters(forms[-1]) != parameters(english[-1]) or any(
            parameters(form) - parameters(english[-1]) - parameters(english[0]) for form in forms
        ):
            yield "parameters", english[0]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_catalogue_has_every_template_with_its_parameters_and_no_other(found, language):
    catalogue, templates = script.read(language), {one.template for one in found if one.template}
    assert sorted(faults(catalogue, templates)) == []
    assert {one.id for one in catalogue if one.id} - templates == set()


def test_every_template_can_be_listed(found):
    assert {one.file for one in found if one.template is None} == {
        "notices.py"
    }  # Which restores stored ones.


def test_a_missing_string_and_a_wrong_parameter_are_noticed():
    catalogue = script.Catalog(locale="zh")
    for english, chinese in {"{a}": "{a}", "Empty": "", "{b}": "{c}", "{d:.0%}": "{d}"}.items():
        catalogue.add(english, chinese)
    assert list(faults(catalogue, ["{a}", "Empty", "New", "{b}", "{d:.0%}"])) == [
        ("missing", "Empty"),
        ("missing", "New"),
        ("parameters", "{b}"),
        ("parameters", "{d:.0%}"),
    ]

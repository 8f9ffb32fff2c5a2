"""No import leads back to where it began, not even one inside a function or for types alone."""

from graphlib import TopologicalSorter

import grimp
import pytest


@pytest.fixture(scope="module")
def graph():
    found = grimp.build_graph("markbook", cache_dir=None)
    for module in found.find_modules_directly_imported_by("markbook"):  # The public names, which are lazy.
        found.remove_import(importer="markbook", imported=module)
    return found


def test_no_circle_among_modules(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_no_circle_among_the_parts_of_a_package(graph):
    packages = filter(graph.find_children, graph.modules)
    assert [one for package in packages for one in graph.nominate_cycle_breakers(package)] == []

from graphlib import TopologicalSorter

import pytest

grimp = pytest.importorskip("grimp")


def test_no_modules_import_each_other():
    """Imports inside functions and under TYPE_CHECKING count too. A cycle raises CycleError, which names it."""
    graph = grimp.build_graph("kugiri", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("kugiri.text.doc") < order.index("kugiri.analyzer")

"""import-linter compares siblings. A circle through a package's `__init__` would pass it."""

from graphlib import TopologicalSorter

import grimp


def test_no_module_is_in_an_import_circle():
    graph = grimp.build_graph("casehub", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 100
